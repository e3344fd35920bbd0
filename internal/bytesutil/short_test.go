package bytesutil

import (
	"bytes"
	"testing"
)

func FuzzShortTexts(f *testing.F) {
	for length := range 2 * Slack {
		f.Add([]byte("/a-path/of/some/length/@\xBF\xA3/more.html?query#and-a-fragment-at-the-end"), uint8(length), uint8(length*5))
	}
	f.Fuzz(func(t *testing.T, data []byte, length, spare uint8) {
		text := data[:min(int(length), len(data))] // what follows is spare capacity
		if got := Append(make([]byte, 1, 1+int(spare)), text); string(got) != "\x00"+string(text) {
			t.Errorf("appending %q gave %q", text, got)
		}
		want := bytes.IndexAny(append(bytes.Clone(text), '?'), "?#")
		if got := LengthBefore(text, '?', '#'); got != want {
			t.Errorf("%q has %d bytes before its query, not %d", text, want, got)
		}
		unprintable := bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
		if Printable(text) == unprintable {
			t.Errorf("Printable(%q) is %v", text, unprintable)
		}
	})
}
