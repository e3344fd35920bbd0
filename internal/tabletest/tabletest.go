// Package tabletest reads published tables back, for tests. It shares no code
// with the writers, so that a fault in them can't hide itself.
package tabletest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

var tableFile = regexp.MustCompile(`^([^_./][^/]*)/(?:datestr=(\d{8})/)?part-[^/]*\.(txt|txt\.gz|parquet)$`)

// Read returns the sorted rows of every table in a warehouse that has any,
// each as ReadFile returns it. In a partitioned table, "datestr|" comes before that.
// An Iceberg table has the rows of the current snapshot of the version that its hint names.
func Read(t testing.TB, s store.Store) map[string][]string {
	t.Helper()
	keys := storetest.Keys(t, s, "")
	tables := map[string][]string{}
	icebergTables := icebergTablesAmong(keys)
	for _, name := range icebergTables {
		table := OpenIceberg(t, s, name)
		if rows := table.Rows(table.Current); len(rows) > 0 {
			tables[name] = rows
		}
	}
	for _, key := range keys {
		file := tableFile.FindStringSubmatch(key)
		if file == nil || slices.Contains(icebergTables, file[1]) {
			continue
		}
		table, day := file[1], file[2]
		rows, err := ReadFile(key, load(t, s, key))
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			if day != "" {
				row = day + "|" + row
			}
			tables[table] = append(tables[table], row)
		}
	}
	for _, rows := range tables {
		slices.Sort(rows)
	}
	return tables
}

// ReadFile returns the rows of one file in their order, each as "value|value|…",
// with NULL as \N. The end of its name gives its format, which makes no difference to the rows.
func ReadFile(name string, data []byte) (rows []string, err error) {
	switch {
	case strings.HasSuffix(name, ".parquet"):
		rows, err = readParquet(data)
	case strings.HasSuffix(name, ".txt.gz"):
		rows, err = readGzip(data)
	case strings.HasSuffix(name, ".txt"):
		rows, err = readText(data)
	default:
		err = errors.New("not the name of a table's file")
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return rows, nil
}

func readText(data []byte) (rows []string, err error) {
	for line := range strings.Lines(string(data)) {
		row, whole := strings.CutSuffix(line, "\n")
		if !whole {
			return nil, io.ErrUnexpectedEOF
		}
		rows = append(rows, strings.ReplaceAll(row, "\x01", "|"))
	}
	return rows, nil
}

func readGzip(data []byte) ([]string, error) {
	text, err := gunzip(data)
	if err != nil {
		return nil, err
	}
	return readText(text)
}

func gunzip(data []byte) ([]byte, error) {
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(stream)
}

func readParquet(data []byte) (rows []string, err error) {
	err = scanParquet(data, func(columns []parquet.Field, row parquet.Row) error {
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = formatValue(value, columns[i].Name())
		}
		rows = append(rows, strings.Join(values, "|"))
		return nil
	})
	return rows, err
}

func scanParquet(data []byte, visit func([]parquet.Field, parquet.Row) error) error {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	columns := file.Schema().Fields()
	var rows int64
	collect := parquet.RowWriterFunc(func(batch []parquet.Row) (int, error) {
		for _, row := range batch {
			if err := visit(columns, row); err != nil {
				return 0, err
			}
			rows++
		}
		return len(batch), nil
	})
	for _, group := range file.RowGroups() {
		from := group.Rows()
		_, err := parquet.CopyRows(collect, from)
		if err := errors.Join(err, from.Close()); err != nil {
			return err
		}
	}
	if rows != file.NumRows() {
		return fmt.Errorf("it has %d rows, but its footer says %d", rows, file.NumRows())
	}
	return nil
}

// percentColumn matches the columns that text files show with two decimals.
var percentColumn = regexp.MustCompile(`^(exit_rate|pct)`)

func formatValue(value parquet.Value, column string) string {
	switch {
	case value.IsNull():
		return `\N`
	case value.Kind() == parquet.Double && percentColumn.MatchString(column):
		return strconv.FormatFloat(value.Double(), 'f', 2, 64)
	case value.Kind() == parquet.Double:
		return strconv.FormatFloat(value.Double(), 'f', -1, 64)
	default:
		return value.String()
	}
}
