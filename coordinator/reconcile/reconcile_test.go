package reconcile_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// A fixture is a folder of logs and a manifest, with real tasks to read the one into the other.
type fixture struct {
	t        *testing.T
	logs     string
	store    store.Store
	manifest *warehouse.Manifest
	options  reconcile.Options
}

var open = source.Stores(storetest.Options)

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, logs: t.TempDir(), store: storetest.Open(t, t.TempDir())}
	f.manifest = &warehouse.Manifest{Names: map[string]warehouse.Name{}, Sources: map[int64]*source.Source{}, Days: map[model.Day]*warehouse.Day{}}
	f.options = reconcile.Options{Reading: &source.Options{}, MaxRejected: 0.1, Store: f.store, Memory: 1 << 20}
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// log returns a line for each word, such as /a@10:00.
func log(views string) (text string) {
	for view := range strings.FieldsSeq(views) {
		page, at, _ := strings.Cut(view, "@")
		text += fmt.Sprintf(`192.0.2.1 - - [05/Mar/2024:%s:00 +0000] "GET %s HTTP/1.1" 200 5120 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"`+"\n", at, page)
	}
	return text
}

// files are the texts of a folder, by name.
type files map[string]string

// states are the outcomes of the files that were not unchanged, by name.
type states map[string]reconcile.State

// reconcile makes the folder hold just these files, and applies what the reconciler decides.
func (f *fixture) reconcile(texts files) states {
	f.t.Helper()
	ctx := f.t.Context()
	var inputs []string
	for name, text := range texts {
		path := filepath.Join(f.logs, name)
		if old, err := os.ReadFile(path); err != nil || string(old) != text {
			f.must(os.WriteFile(path, []byte(text), 0o666))
		}
		inputs = append(inputs, path)
	}
	listed, _, err := (&source.Selection{Inputs: inputs}).List(ctx, open)
	f.must(err)
	before, err := json.Marshal(f.manifest)
	f.must(err)

	r := reconcile.NewReconciler(f.manifest, listed, f.options)
	unread, err := r.Recognize(ctx, func(ctx context.Context, files []source.File, look func(context.Context, *source.Reader, int) error) error {
		for i := range files {
			f.must(look(ctx, source.NewReader(open, f.options.Reading, 1<<20), i))
		}
		return nil
	})
	f.must(err)
	task := worker.Task{Shard: &worker.ShardTask{Splits: unread}}
	r.AddResult(task.Shard, f.run(task))
	decision, err := r.Decide(ctx)
	f.must(err)

	after, err := json.Marshal(f.manifest)
	f.must(err)
	if string(before) != string(after) {
		f.t.Fatal("the reconciler has changed the manifest")
	}
	_, err = f.manifest.Apply(&decision.Edit)
	f.must(err)
	f.manifest.Generation++
	outcome := states{}
	for _, file := range r.Files() {
		outcome[filepath.Base(file.URL)] = file.State
	}
	return outcome
}

func (f *fixture) run(task worker.Task) *worker.Result {
	plan := &worker.Plan{Warehouse: f.store.URL(""), Tasks: []worker.Task{task}}
	plan.Generation = f.manifest.Generation
	plan.Settings = settings.Default()
	f.must(worker.Run(f.t.Context(), plan, open, worker.Resources{Workers: 1, Memory: worker.MinMemory}, func() {}))
	data, _, err := f.store.Load(f.t.Context(), plan.ResultKey(&task))
	f.must(err)
	var result worker.Result
	f.must(json.Unmarshal(data, &result))
	return &result
}

func (f *fixture) liveLines() (lines int64) {
	for _, stats := range f.manifest.StatsByDay() {
		lines += stats.Lines
	}
	return lines
}

func TestEachFileGetsItsState(t *testing.T) {
	const loaded, copied, superseded, leftOut = reconcile.Loaded, reconcile.Copy, reconcile.Superseded, reconcile.LeftOut
	abc, later := log("/a@10:00 /b@10:10 /c@10:20"), log("/d@11:00 /e@11:10")
	edited := log("/a@10:00 /x@10:10 /c@10:20")
	csv := "uid,time,url\n1,2024-03-05 10:00,/a\n1,2024-03-05 10:01,/b"
	for name, c := range map[string]struct {
		before, after files
		changedFiles  string
		want          states
		lines         int64
	}{
		"unchanged":            {before: files{"x": abc}, after: files{"x": abc}, want: states{}, lines: 3},
		"grown":                {before: files{"x": abc}, after: files{"x": abc + later}, want: states{"x": loaded}, lines: 5},
		"rotated":              {before: files{"x": abc}, after: files{"x": later, "x.1": abc}, want: states{"x": loaded, "x.1": copied}, lines: 5},
		"rotated and gone":     {before: files{"x": abc}, after: files{"x": later}, want: states{"x": loaded}, lines: 5},
		"copies in one run":    {after: files{"x": abc, "y": abc}, want: states{"x": loaded, "y": copied}, lines: 3},
		"a prefix in one run":  {after: files{"x": abc, "y": abc + later}, want: states{"x": superseded, "y": loaded}, lines: 5},
		"a prefix comes later": {before: files{"y": abc + later}, after: files{"x": abc}, want: states{"x": superseded}, lines: 5},
		"cut inside a value":   {after: files{"x": csv, "y": csv + "asket\n"}, want: states{"x": superseded, "y": loaded}, lines: 2},
		"another last line":    {after: files{"x": csv, "y": csv[:len(csv)-1] + "cart\n"}, want: states{"x": loaded, "y": loaded}, lines: 4},
		"edited":               {before: files{"x": abc}, after: files{"x": edited}, want: states{"x": leftOut}, lines: 3},
		"edited, with a copy":  {before: files{"x": abc}, after: files{"x": edited, "y": edited}, want: states{"x": leftOut, "y": leftOut}, lines: 3},
		"edited and rotated":   {before: files{"x": abc}, after: files{"x.1": edited}, want: states{"x.1": leftOut}, lines: 3},
		"the old one is there": {before: files{"x": abc}, after: files{"x": edited, "y": abc}, want: states{"x": loaded, "y": copied}, lines: 6},
		"a sliding export":     {before: files{"x": abc}, after: files{"x": log("/b@10:10 /c@10:20 /d@10:30")}, want: states{"x": loaded}, lines: 6},
		"replaced": {
			before: files{"x": abc}, after: files{"x": log("/a@10:00 /c@10:20")}, changedFiles: reconcile.ReplaceChanged, want: states{"x": loaded}, lines: 2,
		},
		"no line parses": {after: files{"x": "oops\n"}, want: states{"x": leftOut}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.reconcile(c.before)
			f.options.ChangedFiles = c.changedFiles
			if diff := cmp.Diff(c.want, f.reconcile(c.after)); diff != "" {
				t.Errorf("the states (-want +got):\n%s", diff)
			}
			if lines := f.liveLines(); lines != c.lines {
				t.Errorf("the live sources have %d lines, want %d", lines, c.lines)
			}
		})
	}
}

func TestOnlyARebuildReadsAgainWhatAnOlderReaderHasRead(t *testing.T) {
	f := newFixture(t)
	logs := files{"x": log("/a@10:00")}
	f.reconcile(logs)
	f.manifest.LiveSources()[0].ReaderVersion = 0
	logs["x"] += log("/b@10:10")
	f.reconcile(logs)
	if got := f.reconcile(logs); len(got) > 0 {
		t.Errorf("a plain run has opened %v", got)
	}
	f.options.Rebuild = true
	if got := f.reconcile(logs); got["x"] != reconcile.Loaded || f.liveLines() != 2 {
		t.Errorf("after the rebuild the states are %v, with %d lines", got, f.liveLines())
	}
	if got := f.reconcile(logs); len(got) > 0 {
		t.Errorf("a second rebuild has opened %v", got)
	}
}

func TestALeftOutFileIsFollowedThroughRotations(t *testing.T) {
	f := newFixture(t)
	wantLeftOut := func(want ...string) {
		t.Helper()
		var got []string
		for _, record := range f.manifest.LeftOut {
			got = append(got, filepath.Base(record.URL))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the manifest lists %q as left out, want %q", got, want)
		}
	}
	bad := log("/a@10:00 /b@10:01 /c@10:02 /d@10:03 /e@10:04") + strings.Repeat("oops\n", 100)
	f.reconcile(files{"x": bad})
	wantLeftOut("x")
	f.reconcile(files{"x": log("/f@11:00"), "x.1": bad})
	wantLeftOut("x.1")
	f.reconcile(files{"x": log("/g@12:00"), "x.1": log("/f@11:00")})
	wantLeftOut("x.1")
	f.options.MaxRejected = 1
	f.reconcile(files{"restored": bad})
	wantLeftOut()
}

func TestAnInconsistentEditChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.reconcile(files{"x": log("/a@10:00")})
	s := f.manifest.LiveSources()[0]
	for name, edit := range map[string]warehouse.Edit{
		"an unknown source": {Supersede: []int64{s.ID, 99}},
		"an old id":         {Supersede: []int64{s.ID}, AddSources: []*source.Source{s}},
		"a dangling name":   {RemoveSources: []int64{s.ID}, SetNames: []warehouse.Name{{URL: "y", Source: s.ID}}},
	} {
		if _, err := f.manifest.Apply(&edit); err == nil || f.liveLines() != 1 {
			t.Errorf("%s: the error is %v, and %d lines are live", name, err, f.liveLines())
		}
	}
}
