package warehouse

import (
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
)

// FuzzRoot checks that a root is either refused, or is the one that was written.
func FuzzRoot(f *testing.F) {
	written := root{committed: committed{
		Header: Header{Format: Format, Generation: 7, Settings: new(settings.Default())},
		Parts:  partLists{Days: []part{{Key: "key", Digest: 1}}},
	}}
	whole, err := written.encode()
	if _, failure := decodeRoot("root", whole); err != nil || failure != nil {
		f.Fatal(err, failure)
	}
	f.Add(whole)
	f.Add([]byte(`{"format":1,"checksum":"0","root":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := decodeRoot("root", data)
		r.Format = Format // the checksum does not cover it
		if again, _ := r.encode(); !model.IsRefusal(err) && string(again) != string(whole) {
			t.Errorf("%s was read as %s, %v", data, again, err)
		}
	})
}
