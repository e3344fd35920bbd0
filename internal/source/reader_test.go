package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// FuzzReader reads any bytes as a log. However they are split, the lines must be the same.
func FuzzReader(f *testing.F) {
	const line = `192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 10 "-" "Demo/1.0"`
	f.Add([]byte("\uFEFF"+line+"\r\n\n\x00\x00"+line+"\noops\n"+line), uint16(90))
	f.Add([]byte("uid,time,url\n1,2024-03-05 10:00,\"a\nb\"\n"), uint16(20))
	f.Add([]byte("\x1F\x8B\x08\x00\x00\x00\x00\x00\x00\xFF\x01"), uint16(1))
	f.Add([]byte("\xFF\xFE{\x00}\x00\n\x00"), uint16(3))
	f.Fuzz(func(t *testing.T, data []byte, at uint16) {
		file := File{URL: filepath.Join(t.TempDir(), "log"), Size: int64(len(data))}
		if err := os.WriteFile(file.URL, data, 0o666); err != nil {
			t.Fatal(err)
		}
		reader := NewReader(Stores(store.Options{}), &Options{}, 8<<20)
		read := func(splits ...Split) (lines []string) {
			for _, split := range splits {
				_, err := reader.Read(t.Context(), split, func(l *Line) error {
					lines = append(lines, fmt.Sprintf("%q parsed: %v, rejected: %v", l.Text, l.Record != nil, l.Reject != nil))
					return nil
				})
				if errors.As(err, new(*Unreadable)) || model.IsRefusal(err) {
					t.Skip(err)
				} else if err != nil {
					t.Fatal(err)
				}
			}
			return lines
		}
		whole := read(Split{File: file})
		if can, _ := reader.Splittable(t.Context(), file); can && len(data) > 1 {
			cut := 1 + int64(at)%(file.Size-1)
			if parts := read(Split{File: file, To: cut}, Split{File: file, From: cut, Lines: UnknownLines}); !slices.Equal(whole, parts) {
				t.Errorf("whole: %q\ncut at %d: %q", whole, cut, parts)
			}
		}
	})
}
