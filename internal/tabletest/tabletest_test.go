package tabletest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/clickmill/clickmill/internal/store"
)

func TestReadShowsEveryFormatAlike(t *testing.T) {
	type row struct {
		Page  *string
		Count int64
		Share float64 `parquet:"pct"`
	}
	text := []byte("é\x01-7\x0112.50\n\\N\x010\x010.00\n\x011\x01100.00\n")
	var zipped, columns bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, err := z.Write(text)
	err = errors.Join(err, z.Close(), parquet.Write(&columns, []row{{new("é"), -7, 12.5}, {}, {new(""), 1, 100}}))
	s, openErr := store.Open(t.Context(), t.TempDir(), store.Options{})
	if err != nil || openErr != nil {
		t.Fatal(err, openErr)
	}
	for key, data := range map[string][]byte{
		"a/datestr=20240305/part-1.txt":            text,
		"a/datestr=20240305/_SUCCESS":              nil,
		"b/datestr=20240305/part-1.txt.gz":         zipped.Bytes(),
		"c/datestr=20240305/part-1.parquet":        columns.Bytes(),
		"_clickmill/a/datestr=20240305/part-1.txt": text,
	} {
		if err := store.Put(t.Context(), s, key, data); err != nil {
			t.Fatal(err)
		}
	}
	rows := []string{`20240305|\N|0|0.00`, "20240305||1|100.00", "20240305|é|-7|12.50"}
	if diff := cmp.Diff(map[string][]string{"a": rows, "b": rows, "c": rows}, Read(t, s)); diff != "" {
		t.Error(diff)
	}
}

func TestReadFileRefusesBrokenFiles(t *testing.T) {
	for _, name := range []string{"a.txt", "a.txt.gz", "a.parquet", "a.csv"} {
		if _, err := ReadFile(name, []byte("half a row")); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}
