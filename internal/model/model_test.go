package model

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"
)

func FuzzRecordBody(f *testing.F) {
	f.Add([]byte("192.0.2.1"), []byte{}, uint16(0), int64(1e18), uint16(200))
	f.Add([]byte{}, []byte{}, uint16(2), int64(0), uint16(0)) // an empty uid, and no address
	f.Add([]byte("a"), []byte("b"), uint16(0xFFFF), int64(-1), uint16(0))
	f.Fuzz(func(t *testing.T, a, b []byte, nulls uint16, nanos int64, number uint16) {
		want := Record{Kind: Kind(number % 3), Status: int64(number) + Dash, Bytes: Absent, Time: 1e18, Stamp: Stamp{nanos, int32(number), Epoch}, Valid: nulls&1 == 0}
		texts := []*[]byte{&want.UID, &want.Addr, &want.User, &want.Method, &want.Request, &want.Referer, &want.Host}
		if want.Kind != AccessLog {
			texts, want.Received = append(texts, &want.Event), want.Stamp
		}
		for i, text := range texts {
			if nulls>>i&1 == 0 {
				*text = append([]byte{}, [][]byte{a, a, b}[i%3]...)
			}
		}
		got := Record{Time: want.Time, UID: append([]byte{}, want.UID...)}
		if got.SetBody(want.AppendBody(nil)); !reflect.DeepEqual(want, got) {
			t.Errorf("want %+v\ngot  %+v", want, got)
		}
	})
}

func FuzzClean(f *testing.F) {
	f.Add([]byte("sixteen bytes ok, then \x01\r\n\x7F\xFF日志"))
	f.Fuzz(func(t *testing.T, text []byte) {
		clean := new(Cleaner).Text(text)
		if !utf8.Valid(clean) || bytes.ContainsFunc(clean, func(r rune) bool { return r < ' ' || r == 0x7F }) || !bytes.Equal(clean, AppendClean(nil, text)) {
			t.Errorf("%q became %q", text, clean)
		}
	})
}

func TestSettingsThatMeanTheSameAreEqual(t *testing.T) {
	typed := DefaultSettings()
	typed.Format, typed.Compression, typed.UID = "TEXT", "", []string{" User", "ADDR"}
	typed.PageMethods, typed.PageStatuses = []string{"get", "GET"}, []int{304, 200}
	if err, want := typed.Normalize(), DefaultSettings(); err != nil || !reflect.DeepEqual(typed.ByName(), want.ByName()) {
		t.Errorf("%v, %v", typed.ByName(), err)
	}
}

func FuzzShortTexts(f *testing.F) {
	for length := range 2 * Slack {
		f.Add([]byte("/a-path/of/some/length/@\xBF\xA3/more.html?query#and-a-fragment-at-the-end"), uint8(length), uint8(length*5))
	}
	f.Fuzz(func(t *testing.T, data []byte, length, room uint8) {
		text := data[:min(int(length), len(data))] // what follows is spare capacity
		if got := Append(make([]byte, 1, 1+int(room)), text); string(got) != "\x00"+string(text) {
			t.Errorf("appending %q gave %q", text, got)
		}
		if IDOf(text) != IDOf(slices.Clip(text)) {
			t.Errorf("the ID of %q depends on what follows it", text)
		}
		if got, want := LengthBefore(text, '?', '#'), bytes.IndexAny(append(bytes.Clone(text), '?'), "?#"); got != want {
			t.Errorf("%q has %d bytes before its query, not %d", text, want, got)
		}
	})
}

func TestTextsThatDifferInABitOrInLengthKeepTheirOwnNumbers(t *testing.T) {
	var texts [][]byte
	for length := range 20 {
		texts = append(texts, make([]byte, length))
		for bit := range 8 * length {
			text := make([]byte, length)
			text[bit/8] = 1 << (bit % 8)
			texts = append(texts, text)
		}
	}
	var m IDMap
	for i, text := range texts {
		if other, known := m.Get(IDOf(text)); known {
			t.Fatalf("%q is taken for %q", text, texts[other])
		}
		m.Add(IDOf(text), uint32(i))
	}
	for i, text := range texts {
		if got, known := m.Get(IDOf(text)); !known || got != uint32(i) {
			t.Fatalf("%q has %d, %v; want %d", text, got, known, i)
		}
	}
}
