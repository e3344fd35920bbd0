package rig

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// FilesWith returns the files under a folder that hold any of some texts: as they are,
// gzipped, or in Base64. Segments and Parquet pages are compressed too, but
// that leaves a text as it is where it first occurs, if the text is random enough.
func FilesWith(t testing.TB, dir string, texts ...string) (names []string) {
	t.Helper()
	var spellings [][]byte
	for _, text := range texts {
		spellings = append(spellings, []byte(text))
		for start := range 3 { // Base64 encodes three bytes at a time
			whole := text[start : start+(len(text)-start)/3*3]
			spellings = append(spellings, base64.StdEncoding.AppendEncode(nil, []byte(whole)))
		}
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := readUnzipped(filepath.Join(dir, name))
		if slices.ContainsFunc(spellings, func(text []byte) bool { return bytes.Contains(data, text) }) {
			names = append(names, name)
		}
		return err
	})
	must(t, err)
	return names
}

func readUnzipped(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil || !bytes.HasPrefix(data, []byte("\x1F\x8B")) {
		return data, err
	}
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(stream)
}
