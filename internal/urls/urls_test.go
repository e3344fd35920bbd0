package urls

import (
	"bytes"
	"testing"
)

func TestCutHost(t *testing.T) {
	for url, want := range map[string][2]string{
		"https://Shop.example/a?b#c":     {"Shop.example", "/a?b#c"},
		"http://jo:p@ss@example.com:80":  {"example.com", ""},
		"android-app://com.example?x=/y": {"com.example", "?x=/y"},
		"https://[2001:db8::7]:8443/#/a": {"[2001:db8::7]", "/#/a"},
		"/go?to=https://example.com/":    {},
		"file:///etc/hosts":              {},
		"1http://example.com/":           {},
		"":                               {},
	} {
		host, rest := CutHost([]byte(url))
		if got := [2]string{string(host), string(rest)}; got != want {
			t.Errorf("%q: got %q, want %q", url, got, want)
		}
	}
}

func TestPlainLengthStopsAtEachMarkAndNoOtherByte(t *testing.T) {
	for c := range 256 {
		for at := range 20 {
			url := append(bytes.Repeat([]byte("a"), at), byte(c), 'b', '?')
			want := bytes.IndexAny(url, "#$%;<=>?@")
			for _, cut := range [][]byte{url[:at], url[:at+2], url[: at+2 : at+2]} {
				if got := PlainLength(cut); got != min(want, len(cut)) {
					t.Fatalf("PlainLength(%q) = %d", cut, got)
				}
			}
		}
	}
}
