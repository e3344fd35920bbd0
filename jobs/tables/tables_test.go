package tables_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/tables"
)

var update = flag.Bool("update", false, "rewrite the columns in docs/tables.md")

func TestTheManualListsEveryColumn(t *testing.T) {
	const path, mark = "../../docs/tables.md", "-update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	head, _, _ := strings.Cut(string(page), mark)
	want.WriteString(head + mark + "\n")
	err = table.Markdown(&want, tables.All().Schemas())
	if err == nil && *update {
		err = os.WriteFile(path, []byte(want.String()), 0o666)
	}
	if err != nil || !*update && string(page) != want.String() {
		t.Errorf("%s is out of date: go test ./jobs/tables -update (%v)", path, err)
	}
}
