package logformat

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
)

// checkAnyInput checks what must hold of every file, whatever is in it.
func checkAnyInput(t *testing.T, o Options, file []byte) {
	p, err := Detect(file, &o)
	if err != nil {
		return // of the options
	}
	before := bytes.Clone(file)
	var r model.Record
	var lastLine []byte
	var last result
	for line := range Records(file, p.End) {
		var reject *Reject
		switch err := p.Parse(line, &r); {
		case err == nil:
			checkRecord(t, line, &r)
			lastLine, last = line, resultOf(&r, o.Extra)
		case errors.As(err, &reject):
			if reject.Reason == "" || reject.At < 0 || reject.At > len(line) {
				t.Fatalf("%q: rejected as %+v", line, reject)
			}
		case !errors.Is(err, ErrSkip) && !model.IsRefusal(err):
			t.Fatalf("%q: unexpected error %v", line, err)
		}
	}
	if !bytes.Equal(file, before) {
		t.Fatal("the input was changed")
	}
	// A split's parser has not seen the lines before its own.
	if split, _ := Detect(file, &o); last != nil && split.Info().Splittable {
		err := split.Parse(lastLine, &r)
		if alone := resultOf(&r, o.Extra); err != nil || !maps.Equal(alone, last) {
			t.Fatalf("%q: alone it is %q (%v), but after the others %q", lastLine, alone, err, last)
		}
	}
	// Where a record ends must not depend on how much had been read.
	for _, size := range []int{len(file) / 3, len(file) / 2, len(file)} {
		if early := p.End(file[:size], false); early >= 0 && early != p.End(file, true) {
			t.Fatalf("the first record ends at %d of %d bytes, but at %d of all", early, size, p.End(file, true))
		}
	}
}

func checkRecord(t *testing.T, line []byte, r *model.Record) {
	if clock := r.Stamp.Nanos/1e9 + int64(r.Stamp.Offset); r.Stamp.Zoning == 0 || clock < firstSecond || clock >= endSecond {
		t.Fatalf("%q: time %+v", line, r.Stamp)
	}
	if properties := r.Attributes.Get(model.Properties); properties != nil {
		if !json.Valid(properties) || properties[0] != '{' || !bytes.Equal(model.AppendClean(nil, properties), properties) {
			t.Fatalf("%q: the properties %q are not a clean JSON object", line, properties)
		}
	}
	for _, attribute := range []model.Attribute{model.RequestMillis, model.Revenue} {
		if number := r.Attributes.Get(attribute); number != nil && !isAmount(number) {
			t.Fatalf("%q: %q is no number", line, number)
		}
	}
	if r.Kind == model.AppLog {
		var app model.App
		app.SetPayload(r.Payload)
		for more := true; more; more = len(app.Actions)+len(app.Displays) > 0 {
			if len(app.Actions) > 0 {
				app.Actions = app.Actions.Next(app.Action())
			} else if len(app.Displays) > 0 {
				app.Displays = app.Displays.Next(app.Display())
			}
			for _, text := range app.Fields {
				if !bytes.Equal(model.AppendClean(nil, text), text) {
					t.Fatalf("%q: %q is not clean", line, text)
				}
			}
		}
	}
}

// fuzzFormat fuzzes the files that --log-format reads.
func fuzzFormat(f *testing.F, format string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	o := Options{Format: format, Extra: []string{"cookie:sid", "mid", "req_id"}, KeptFields: []string{"*"}}
	f.Fuzz(func(t *testing.T, file []byte) { checkAnyInput(t, o, file) })
}

func FuzzCombined(f *testing.F) {
	fuzzFormat(f, "ingress-nginx", lines(base, "shop:80 "+base+` "203.0.113.5, [::1]:80"`, baseWith(":00 ", ":01 ")+` 1 2 [a] [] b c d e f`))
}

func FuzzW3C(f *testing.F) {
	fuzzFormat(f, "w3c", example(f, "access/iis.log"), example(f, "access/cloudfront.log"))
}

func FuzzJSON(f *testing.F) {
	fuzzFormat(f, "json", example(f, "access/caddy.jsonl"), example(f, "events/tracker.jsonl"))
}

func FuzzApp(f *testing.F) { fuzzFormat(f, "app", example(f, "app/app.jsonl")) }

func FuzzCSV(f *testing.F) {
	fuzzFormat(f, "csv", example(f, "events/shop.csv"), "Title\nuid;date;time;url\n1;25.03.2024;10:00;\"a\"\"\nb\"\n")
}

func FuzzAWS(f *testing.F) {
	f.Add([]byte(lines(albLine, elbLine, s3Line)))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, format := range []string{"alb", "elb", "s3"} {
			checkAnyInput(t, Options{Format: format}, file)
		}
	})
}

// fuzzProducers fuzzes the formats of the files in testdata/producers whose names have one of the endings.
func fuzzProducers(f *testing.F, endings ...string) {
	for _, name := range fullRecordNames(f) {
		if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			f.Add([]byte(fullRecord(f, name, "")))
		}
	}
	o := Options{KeptFields: []string{"*"}}
	f.Fuzz(func(t *testing.T, file []byte) { checkAnyInput(t, o, file) })
}

func FuzzJSONProducers(f *testing.F)  { fuzzProducers(f, ".json") }
func FuzzTextProducers(f *testing.F)  { fuzzProducers(f, ".log") }
func FuzzTableProducers(f *testing.F) { fuzzProducers(f, ".csv", ".tsv") }

// FuzzDetect fuzzes format strings, and with the empty one, detection.
func FuzzDetect(f *testing.F) {
	f.Add(`LogFormat "%h %l %u %t \"%r\" %>s %b %{%F %T}t" x`, "", []byte(base+" 2024-03-05 10:00:00"))
	for _, e := range examples {
		f.Add(e.options.Format, "user_id,page,behavior,ts", []byte(example(f, e.name)))
	}
	f.Fuzz(func(t *testing.T, format, columns string, file []byte) {
		o := Options{Format: format}
		if columns != "" {
			o.Columns = []string{columns}
		}
		checkAnyInput(t, o, file)
	})
}

func FuzzTime(f *testing.F) {
	f.Add("", "05/Mar/2024:10:00:00 +0000", "05/Mar/2024:10:00:01 +0000")
	f.Add("%d/%m/%y %H:%M", "5/3/24 10:00:00.5 pm", "1.711375509e12")
	f.Add("yyyyMMddHH", "10:00:00 2024-03-05", "2024030510")
	f.Fuzz(func(t *testing.T, format, earlier, text string) {
		compiled, err := compileTimeFormat(format)
		if err != nil {
			return
		}
		fresh, used := timeParser{format: compiled}, timeParser{format: compiled}
		used.parse([]byte(earlier))
		want, wantReason := fresh.parse([]byte(text))
		if got, reason := used.parse([]byte(text)); reason != wantReason || reason == "" && got != want {
			t.Fatalf("%q is %v %s, but after %q it is %v %s", text, want, wantReason, earlier, got, reason)
		}
	})
}
