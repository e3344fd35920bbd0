package source

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func indented(text string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", "  ")
	return out.String() + "\n"
}

func TestJSONLayouts(t *testing.T) {
	for format, objects := range map[string][]string{
		"events": {
			`{"ts":1709632800,"user_id":"u}{","url":"/a\\"}`,
			`{"ts":1709632801,"user_id":"u\"],","url":"/b"}`,
		},
		"wrapped": {
			strings.TrimSpace(docker("stdout", logLine("/a"))),
			strings.TrimSpace(docker("stdout", logLine("/b"))),
		},
	} {
		a, b := objects[0], objects[1]
		want, _ := recordsOf(t, a+"\n"+b+"\n"+a+"\n")
		expect(t, format+": records", len(want), 3)
		array := "[" + a + "," + b + ", " + a + "]"
		for layout, text := range map[string]string{
			"an array on one line":     array,
			"an indented array":        indented(array),
			"indented objects":         indented(a) + indented(b) + indented(a),
			"nothing between":          a + b + a,
			"joined later":             a + "\n" + b + a + "\n",
			"an array on each line":    "[" + a + "," + b + "]\n[" + a + "]\n",
			"an envelope":              `{"Records":` + array + "}",
			"an indented envelope":     indented(`{"tags":["a"],"batch":` + array + `,"sentAt":"2024-03-05T10:00:00Z"}`),
			"an unusual envelope":      `{"next":null,"results":` + array + "}\n",
			"an envelope on each line": `{"records":[` + a + "," + b + "]}\n" + `{"records":[` + a + "]}\n",
		} {
			for way, saveAs := range savings {
				got, _ := recordsOf(t, gzipped(saveAs(text)))
				expect(t, format+" as "+layout+", "+way, got, want)
			}
		}
	}
}

func TestAnEnvelopeMayBeLongerThanALine(t *testing.T) {
	const record, count = `{"ts":1709632800,"url":"/a"}`, 40_000
	outcomes, _ := readData(t, `{"count":1,"data":[`+strings.Repeat(record+",", count-1)+record+"]}")
	expect(t, "lines", outcomes, slices.Repeat([]string{"/a"}, count))
}

func TestAJSONArrayGrowsAtItsEnd(t *testing.T) {
	const a, b = `{"ts":1709632800,"url":"/a"}`, `{"ts":1709632800,"url":"/b"}`
	_, before := readData(t, "["+a+","+a+"]")
	outcomes, _ := read(t, newTestReader(), Split{File: save(t, "log", "["+a+","+a+","+b+"]"), From: before.Body.To, Lines: 2})
	expect(t, "new lines", outcomes, []string{"/b"})
}
