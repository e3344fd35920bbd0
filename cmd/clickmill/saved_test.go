package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/clickmill/clickmill/internal/tabletest"
)

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func rewriting(pattern, text string) func(string) string {
	return func(s string) string { return regexp.MustCompile(pattern).ReplaceAllString(s, text) }
}

func inUTF16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
}

var anyFileSaved = map[string]func(string) string{
	"CRLF": replacing("\n", "\r\n"), "CR": replacing("\n", "\r"), "empty lines": replacing("\n", "\n\n"),
	"BOM": func(s string) string { return "\uFEFF" + s }, "no final newline": strings.TrimSpace,
	"UTF-16LE": inUTF16(unicode.LittleEndian), "UTF-16BE": inUTF16(unicode.BigEndian),
	"NULs": func(s string) string { return strings.Repeat("\x00", 5000) + s },
	"gzip": gzipped, "gzip of UTF-16": func(s string) string { return gzipped(inUTF16(unicode.LittleEndian)(s)) },
	"zstd": func(s string) string { return string(zstd.EncodeTo(nil, []byte(s))) },
}

var spreadsheetSaved = map[string]func(string) string{
	"semicolons": replacing(",", ";"), "tabs": replacing(",", "\t"), "spaces": replacing(",", " , "),
	"quotes": rewriting(`[^,\n]+`, `"$0"`), "an empty column": replacing("\n", ",\n"), "empty rows": replacing("\n", "\n,,,\n"),
	"title": func(s string) string { return "Clicks of June,,\n,,\n" + s },
	"sep=":  func(s string) string { return "sep=;\n" + strings.ReplaceAll(s, ",", ";") },
	"capitals": func(s string) string {
		header, rest, _ := strings.Cut(s, "\n")
		return strings.ToUpper(header) + "\n" + rest
	},
	"slashes":          rewriting(`(\d{4})-0?(\d+)-(\d\d)`, "$1/$2/$3"),
	"day first":        rewriting(`(\d{4})-(\d\d)-(\d\d)`, "$3.$2.$1"),
	"month first":      rewriting(`(\d{4})-0?(\d+)-(\d\d)`, "$2/$3/$1"),
	"T and a fraction": rewriting(`(-\d\d) (\d\d:\d\d:\d\d)`, "${1}T$2.000"),
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	samples, err := filepath.Glob("../../examples/[ae]*/*")
	must(t, err)
	if len(samples) < 10 {
		t.Fatalf("found only %q", samples)
	}
	for _, sample := range samples {
		var flags []string
		if strings.Contains(sample, "no-header") {
			flags = list{"--columns", "user_id,page,behavior,ts"}
		}
		text, err := os.ReadFile(sample)
		must(t, err)
		text = bytes.ReplaceAll(text, []byte(`"/search?q=mug,blue"`), []byte("/search")) // the ways below know nothing of quotes
		clean, ways := runOn(t, saved(t, string(text)), flags...), []map[string]func(string) string{anyFileSaved}
		if clean.expect(t, "exit: 0"); len(clean.tables["ods_click_pageviews"]) == 0 || clean.summary.Rejected > 0 {
			t.Errorf("%s: %s", sample, clean.stdout)
		}
		if strings.HasSuffix(sample, ".csv") {
			ways = append(ways, spreadsheetSaved)
		}
		for _, way := range ways {
			for name, save := range way {
				o := runOn(t, saved(t, save(string(text))), flags...)
				if diff := tabletest.Diff(clean.tables, o.tables); diff != "" || o.summary.Rejected > 0 {
					t.Errorf("%s with %s: %s%s%s", sample, name, fmt.Sprint(o.summary), o.stderr, diff)
				}
			}
		}
	}
}
