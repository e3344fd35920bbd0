package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
)

// inFolderWith makes empty files in a new working folder, whose own name looks like a glob.
func inFolderWith(t *testing.T, names ...string) (folder string) {
	folder = filepath.Join(t.TempDir(), "logs[1]")
	for _, name := range names {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, nil, 0o666))
	}
	t.Chdir(folder)
	return folder
}

func TestListing(t *testing.T) {
	folder := inFolderWith(t, "a.log", "b[1].log", "web/c.log", "web/old/d.gz", "web/.hidden", "web/_tmp/e.log",
		"alb/ELBAccessLogTestFile", "alb/conn_log_1.gz", "alb/health_check_log_1.gz", "alb/f.gz",
		"days/2024-03-05.log", "days/2024-03-07.log", "days/2024-03-08.log", "out/dw_page/datestr=20240305/part-0", "out/g.log")
	const march5 = model.Day(19787)
	type list = []string
	for name, c := range map[string]struct {
		Selection
		want, empty list
	}{
		"a folder":                 {Selection{Inputs: list{"web"}}, list{"web/c.log", "web/old/d.gz"}, nil},
		"what AWS adds":            {Selection{Inputs: list{"alb/"}}, list{"alb/f.gz"}, nil},
		"a hidden file by name":    {Selection{Inputs: list{"web/.hidden"}}, list{"web/.hidden"}, nil},
		"brackets in a name":       {Selection{Inputs: list{"b[1].log"}}, list{"b[1].log"}, nil},
		"a file twice":             {Selection{Inputs: list{"*.log", "./a.log"}}, list{"a.log", "b[1].log"}, nil},
		"a glob of folders":        {Selection{Inputs: list{"w*/o*"}}, list{"web/old/d.gz"}, nil},
		"a glob with no match":     {Selection{Inputs: list{"**/*.txt", "a.log"}}, list{"a.log"}, list{"**/*.txt"}},
		"excluded at any depth":    {Selection{Inputs: list{"web", "a.log"}, Exclude: list{"old", "a.*"}}, list{"web/c.log"}, list{"a.log"}},
		"a warehouse inside":       {Selection{Inputs: list{"{out,alb}"}, Warehouse: filepath.Join(folder, "out")}, list{"alb/f.gz"}, nil},
		"logs beside the tables":   {Selection{Inputs: list{"out"}, Warehouse: filepath.Join(folder, "out")}, list{"out/g.log"}, nil},
		"days, of which one lacks": {Selection{Inputs: list{"days/{yyyy}-{mm}-{dd}.log"}, Dates: Dates{march5, march5 + 2}}, list{"days/2024-03-05.log", "days/2024-03-07.log"}, nil},
	} {
		files, empty, err := c.List(t.Context(), realStores)
		must(t, err)
		var got list
		for _, file := range files {
			got = append(got, filepath.ToSlash(file.URL[len(folder)+1:]))
		}
		expect(t, name, got, c.want)
		expect(t, name+": inputs without logs", empty, c.empty)
	}
}

func TestListingRefuses(t *testing.T) {
	inFolderWith(t, "a.log")
	for message, selection := range map[string]Selection{
		"no such file":               {Inputs: []string{"b.log"}},
		"a pipe or a device":         {Inputs: []string{os.DevNull}},
		`--input "[a" is not a glob`: {Inputs: []string{"[a"}},
		`--exclude "{a" is not`:      {Inputs: []string{"a.log"}, Exclude: []string{"{a"}},
		"say which days":             {Inputs: []string{"{yyyy}.log"}},
		"select files, never rows":   {Inputs: []string{"a.log"}, Dates: Dates{1, 2}},
	} {
		_, _, err := selection.List(t.Context(), realStores)
		if !model.IsRefusal(err) || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want a refusal with %q", err, message)
		}
	}
}
