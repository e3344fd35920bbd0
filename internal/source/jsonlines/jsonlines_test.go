package jsonlines

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func converted(t testing.TB, in io.Reader) string {
	t.Helper()
	out, err := io.ReadAll(NewReader(in))
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestConversion(t *testing.T) {
	for in, want := range map[string]string{
		`[{"a":[{"b":1},{}]}, {"c":"}"}]`:        `{"a":[{"b":1},{}]}|{"c":"}"}|`,
		"{\r\n  \"a\": {\n\t\"b\": \" x\"\n}\n}": `{"a": {"b": " x"}}|`,
		`[{"a":1},null,{"b":2}]`:                 `{"a":1}|null,|{"b":2}|`,
		`{"a":1}{"b":"cut`:                       `{"a":1}|{"b":"cut`,
		// An object that was cut off costs only itself.
		"{\"a\":\"cut\n{\"b\":2}": `{"a":"cut|{"b":2}|`,
		`{"a":{"x":1,{"b":2}`:     `{"a":{"x":1,|{"b":2}|`,
		// Envelopes.
		`{"a":["]"],"batch":[{"batch":[1]},7],"z":[{}]}`:       `{"batch":[1]}|7|`,
		`{"records":[]}{"a":1}{"records":[{"b":2}]}`:           `{"a":1}|{"b":2}|`,
		"{\"batch\":[{},{\"a\":\"cut\n{\"batch\":[{\"b\":2}]}": `{}|{"a":"cut|{"b":2}|`,
	} {
		if got := strings.ReplaceAll(converted(t, strings.NewReader(in)), "\n", "|"); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestLinesNeedNoConversion(t *testing.T) {
	for _, head := range []string{
		"", "[2024-03-05T10:00:00Z] {x}", "{\"a\":1}\n{\"b\":\"}{\"}\n", "[\n{\"a\":1},\n{\"b\":2}\n]\n",
		"{\"a\":\"cut\n{\"b\":2}\n", "{\"a\":1,\n{\"b\":2}\n",
		// An event is no envelope, even if it needs --field.
		`{"records":[{"ts":1709632800,"url":"/a"}],"ts":1709632800,"event":"import"}`,
		`{"when":1709632800,"items":[{"sku":1}]}`,
		strings.Repeat(`{"when":1709632800,"history":[{"ts":1709632800,"url":"/a"}]}`+"\n", 2),
	} {
		if IsNeeded([]byte(head)) {
			t.Errorf("%q would be converted", head)
		}
	}
}

// FuzzConversion checks that the result does not depend on how the input
// arrives, and that an array of objects gives exactly its elements.
func FuzzConversion(f *testing.F) {
	f.Add([]byte("[{\"a\":[1,{\"b\":\"\\\"}\"}]},\n {\"c\":\n null}]"))
	f.Add([]byte(`{"a":1}{"b"`))
	f.Add([]byte(`{"a":1,"batch":[{"b":"]"},2],"c":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		IsNeeded(data)
		whole := converted(t, bytes.NewReader(data))
		convert := conversionFor(data)
		var slow []byte
		for i := range data {
			slow = convert(slow, data[i:i+1])
		}
		if string(slow) != whole {
			t.Fatalf("at once %q, byte by byte %q", whole, slow)
		}
		var elements []json.RawMessage
		if json.Unmarshal(data, &elements) != nil || elements == nil {
			return
		}
		var want, got bytes.Buffer
		for _, element := range elements {
			if element[0] != '{' {
				return
			}
			_ = json.Compact(&want, element)
			want.WriteByte('\n')
		}
		for line := range strings.Lines(whole) {
			if err := json.Compact(&got, []byte(line)); err != nil {
				t.Fatalf("%q: %v", line, err)
			}
			got.WriteByte('\n')
		}
		if got.String() != want.String() {
			t.Errorf("got %q, want %q", &got, &want)
		}
	})
}
