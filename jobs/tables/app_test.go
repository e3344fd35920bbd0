package tables_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/tables"
)

var appTables = tables.Named("dwd_start_log", "dwd_page_log", "dwd_action_log", "dwd_display_log", "dwd_error_log")

// rowOutputs serves tables that only write rows.
type rowOutputs struct {
	tables.Outputs
	open func(*table.Schema) table.Rows
}

func (o rowOutputs) Rows(t *tables.Table) table.Rows { return o.open(t.Schema) }

// appTable keeps each row as its values that are not NULL.
type appTable struct {
	schema *table.Schema
	rows   []string
}

func (a *appTable) Write(row []table.Value) {
	var values []string
	for i, column := range a.schema.Columns {
		if column.Type == table.String && row[i].Text != nil {
			values = append(values, column.Name+"="+string(row[i].Text))
		} else if column.Type != table.String && row[i].Number != table.Null {
			values = append(values, column.Name+"="+strconv.FormatInt(row[i].Number, 10))
		}
	}
	a.rows = append(a.rows, strings.Join(values, " "))
}

// appRowsOf returns the rows of each of appTables, from records that were stored and read back.
func appRowsOf(t *testing.T, log []byte) (rows [][]string) {
	t.Helper()
	parser, err := logformat.Detect(log, &logformat.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var outputs []*appTable
	job := tables.NewLineSink(appTables, 0, nil, rowOutputs{open: func(schema *table.Schema) table.Rows {
		outputs = append(outputs, &appTable{schema: schema})
		return outputs[len(outputs)-1]
	}})
	for line := range bytes.Lines(log) {
		var parsed model.Record
		if err := parser.Parse(bytes.TrimSpace(line), &parsed); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		parsed.Time = parsed.Stamp.Nanos
		stored := model.Record{Payload: parsed.Payload, Time: parsed.Time}
		stored.SetBody(parsed.AppendBody(nil))
		job.Add(&stored)
	}
	for _, written := range outputs {
		rows = append(rows, written.rows)
	}
	return rows
}

func TestAppRows(t *testing.T) {
	const (
		actions  = `[{"action_id":"buy","item":8,"item_type":"sku","ts":1711360801000}, {"ts":"soon"}]`
		displays = `[{"displayType":"ad","item":"9","item_type":"spu","order":1,"pos_id":"2"},{"order":2.0}]`
		common   = "area_code=1 brand=B channel=C is_new=0 model=M mid_id=m os=O user_id=7 version_code=v2 "
		page     = "page_item=5 page_item_type=T last_page_id=L page_id=P source_type=S "
		start    = "entry=icon loading_time=3 open_ad_id=4 open_ad_ms=5 open_ad_skip_ms=0 "
		onPage   = common + "during_time=70 " + page
	)
	got := appRowsOf(t, []byte(`{"actions":`+actions+`,"displays":`+displays+`,"err":{"error_code":14,"msg":"a\n\u0001é"},`+
		`"common":{"ar":"1","ba":"B","ch":"C","is_new":0,"md":"M","mid":"m","os":"O","uid":"7","vc":"v2","sid":"s"},`+
		`"page":{"during_time":70,"item":"5","item_type":"T","last_page_id":"L","page_id":"P","sourceType":"S"},`+
		`"start":{"entry":"icon","loading_time":3,"open_ad_id":4,"open_ad_ms":5,"open_ad_skip_ms":0},"ts":1711360800250}`+"\n"+
		`{"common":{"mid":"n","ba":""},"err":{},"ts":1711360802000}`))
	want := [][]string{
		{common + start + "ts=1711360800250 session_id=s"},
		{onPage + "ts=1711360800250 session_id=s"},
		{onPage + "action_id=buy item=8 item_type=sku ts=1711360801000 session_id=s", onPage + "session_id=s"},
		{onPage + "ts=1711360800250 display_type=ad item=9 item_type=spu order=1 pos_id=2 session_id=s", onPage + "ts=1711360800250 order=2 session_id=s"},
		{
			common + page + start + "actions=" + actions + " displays=" + displays + ` ts=1711360800250 error_code=14 msg=a\x0A\x01é session_id=s`,
			"brand= mid_id=n ts=1711360802000",
		},
	}
	for i, schema := range appTables {
		if !slices.Equal(got[i], want[i]) {
			t.Errorf("%s:\n got %q\nwant %q", schema.Name, got[i], want[i])
		}
	}
}

func TestOtherLogsHaveNoAppRows(t *testing.T) {
	if rows := slices.Concat(appRowsOf(t, []byte(`{"uid":1,"ts":1711360800,"url":"/a"}`))...); len(rows) > 0 {
		t.Errorf("got %q", rows)
	}
}

// BenchmarkAppRows takes a line from its text to the text of its rows.
func BenchmarkAppRows(b *testing.B) {
	log, err := os.ReadFile(filepath.Join("..", "..", "examples", "app", "app.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	parser, err := logformat.Detect(log, &logformat.Options{})
	if err != nil {
		b.Fatal(err)
	}
	job := tables.NewLineSink(appTables, 0, nil, rowOutputs{open: func(schema *table.Schema) table.Rows {
		return table.NewWriter(table.Format{Name: "text", Compression: "none"}, 4<<20, table.Output{Schema: schema, To: io.Discard})
	}})
	var r model.Record
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		for line := range bytes.Lines(log) {
			if err := parser.Parse(line[:len(line)-1], &r); err != nil {
				b.Fatal(err)
			}
			r.Time = r.Stamp.Nanos
			job.Add(&r)
		}
	}
}
