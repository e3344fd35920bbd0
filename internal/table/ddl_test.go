package table

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/internal/model"
)

var orders = &Schema{Name: "orders", Comment: "order", Columns: []Column{
	{ID: 1, Name: "order", Type: BigInt, Comment: "The shop's number"},
	{ID: 2, Name: "share", Type: Percent, Comment: "a|b; <c>"},
}}

func TestDDL(t *testing.T) {
	var got strings.Builder
	err := DDL(&got, Database{
		Name: "web", Location: "s3a://bucket/it's/", Format: Format{"text", "gzip"},
		Tables: []Partitioned{{Schema: orders, Days: []model.Day{2, 3}, Dropped: []model.Day{0, 1}}},
	})
	want := strings.ReplaceAll(`CREATE DATABASE IF NOT EXISTS ~web~;

CREATE EXTERNAL TABLE IF NOT EXISTS ~web~.~orders~ (
  ~order~ bigint COMMENT 'The shop\'s number',
  ~share~ double COMMENT 'a|b\073 <c>'
)
COMMENT 'A row for each order'
PARTITIONED BY (~datestr~ string COMMENT 'The day, as YYYYMMDD')
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001'
STORED AS TEXTFILE
LOCATION 's3a://bucket/it\'s/orders';
ALTER TABLE ~web~.~orders~ DROP IF EXISTS
  PARTITION (~datestr~='19700101'),
  PARTITION (~datestr~='19700102');
ALTER TABLE ~web~.~orders~ ADD IF NOT EXISTS
  PARTITION (~datestr~='19700103')
  PARTITION (~datestr~='19700104');
`, "~", "`")
	if diff := cmp.Diff(want, got.String()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestDDLAddsManyDaysInSeveralStatements(t *testing.T) {
	var got strings.Builder
	err := DDL(&got, Database{Format: Format{"parquet", "snappy"}, Tables: []Partitioned{{Schema: orders, Days: make([]model.Day, 250)}}})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{"DATABASE": 0, "STORED AS PARQUET": 1, "ALTER TABLE `orders` ADD": 3, "PARTITION (": 250, "DROP": 0} {
		if n := strings.Count(got.String(), text); n != want {
			t.Errorf("%q occurs %d times, want %d", text, n, want)
		}
	}
}

func TestDDLRefusesNamesThatHiveWould(t *testing.T) {
	for _, name := range []string{"a-b", "a`; DROP", "${env:HOME}", "a\n", "日志"} {
		if err := DDL(io.Discard, Database{Name: name}); !model.IsRefusal(err) {
			t.Errorf("%q: got %v, want a refusal", name, err)
		}
	}
}

func TestLiteralStaysText(t *testing.T) {
	for text, want := range map[string]string{
		`it's`: `'it\'s'`, `a\`: `'a\134'`, "a;\nb": `'a\073\012b'`, "${x}": `'\044{x}'`, `"日志"`: `'\042日志\042'`,
	} {
		if got := literal(text); got != want {
			t.Errorf("literal(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestMarkdown(t *testing.T) {
	var got strings.Builder
	err := Markdown(&got, []*Schema{orders})
	want := "### `orders`\n\nA row for each order.\n\n| Column | Type | Holds |\n|---|---|---|\n" +
		"| `order` | bigint | The shop's number |\n| `share` | double | a\\|b; \\<c> |\n"
	if diff := cmp.Diff(want, got.String()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
