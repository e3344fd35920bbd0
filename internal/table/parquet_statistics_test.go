package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func statisticsOf(file []byte) (*FileStatistics, error) {
	return ReadStatistics(func(length int64) ([]byte, error) { return file[max(0, len(file)-int(length)):], nil })
}

// icebergFile has several row groups if it has many rows. Its column "late" is NULL but in the last, and "long" ends in a long text.
func icebergFile(t testing.TB, rows int64) []byte {
	schema := &Schema{Name: "t", Columns: []Column{{ID: 4, Name: "n", Type: BigInt}, {ID: 2, Name: "late"}, {ID: 3, Name: "long"}}}
	var file bytes.Buffer
	w := NewWriter(Format{Name: "iceberg", Compression: "snappy"}, 2<<20, Output{Schema: schema, To: &file, Day: 19787})
	for n := range rows - 1 {
		w.Write([]Value{{Number: n - 5}, {}, {Text: fmt.Appendf(nil, "%x", n*0x1E3779B97F4A7C15)}})
	}
	w.Write([]Value{{Number: 0}, {Text: []byte("x")}, {Text: []byte(strings.Repeat("z", maxBoundSize+1))}})
	if _, err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestStatisticsSumUpAllRowGroups(t *testing.T) {
	const rows = 200_000
	statistics, err := statisticsOf(icebergFile(t, rows))
	if err != nil || len(statistics.GroupOffsets) < 2 {
		t.Fatalf("got %+v, %v", statistics, err)
	}
	number := func(n int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }
	for i, want := range []ColumnStatistics{
		{ID: 4, Least: number(-5), Greatest: number(rows - 7)},
		{ID: 2, Nulls: rows - 1, Least: []byte("x"), Greatest: []byte("x")},
		{ID: 3},
		{ID: Datestr.ID, Least: []byte("20240305"), Greatest: []byte("20240305")},
	} {
		got := statistics.Columns[i]
		if got.ID != want.ID || got.Nulls != want.Nulls || !bytes.Equal(got.Least, want.Least) || !bytes.Equal(got.Greatest, want.Greatest) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func FuzzReadStatistics(f *testing.F) {
	file := icebergFile(f, 3)
	f.Add(file)
	f.Add(file[len(file)-20:])
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := statisticsOf(file); err != nil && !errors.Is(err, ErrBadFooter) {
			t.Error(err)
		}
	})
}
