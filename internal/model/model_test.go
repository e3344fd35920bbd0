package model

import (
	"bytes"
	"reflect"
	"testing"
	"unicode/utf8"
)

func FuzzRecordBody(f *testing.F) {
	f.Add([]byte("192.0.2.1"), []byte{}, uint16(0), int64(1e18), uint16(200))
	f.Add([]byte{}, []byte{}, uint16(2), int64(0), uint16(0)) // an empty uid, and no address
	f.Add([]byte("a"), []byte("b"), uint16(0xFFFF), int64(-1), uint16(0))
	f.Add([]byte("a"), []byte("b"), uint16(0), int64(5), uint16(1))
	f.Fuzz(func(t *testing.T, a, b []byte, nulls uint16, nanos int64, number uint16) {
		want := Record{
			Kind: Kind(number % 3), Status: int64(number) + Dash, Bytes: Absent, Time: 1e18,
			Stamp: Stamp{nanos, int32(number), Epoch}, Valid: nulls&1 == 0, Reason: uint8(number),
		}
		var eventID, city []byte
		texts := []*[]byte{&want.UID, &want.Addr, &want.User, &want.Method, &want.Request, &want.Referer, &want.Host, &want.Device, &eventID, &city}
		if want.Kind != AccessLog {
			texts = append(texts, &want.Event)
			want.Received = want.Stamp
		}
		for i, text := range texts {
			if nulls>>i&1 == 0 {
				*text = append([]byte{}, [][]byte{a, a, b}[i%3]...)
			}
		}
		want.Attributes = want.Attributes.Add(EventID, eventID).Add(City, city)

		got := Record{Time: want.Time, UID: append([]byte{}, want.UID...), Device: []byte("of the record before")}
		got.SetBody(want.AppendBody(nil))
		if !reflect.DeepEqual(want, got) {
			t.Errorf("want %+v\ngot  %+v", want, got)
		}
		if !reflect.DeepEqual(got.Attributes.Get(City), city) || got.Attributes.Get(Revenue) != nil {
			t.Errorf("the attributes are %q", got.Attributes)
		}
	})
}

func FuzzClean(f *testing.F) {
	f.Add([]byte("sixteen bytes ok, then \x01\r\n\x7F\xFF日志"))
	f.Fuzz(func(t *testing.T, text []byte) {
		r := Record{Request: text, Attributes: Attributes{}.Add(City, text)}
		new(Cleaner).Record(&r)
		for _, clean := range [][]byte{r.Request, r.Attributes.Get(City)} {
			hasControl := bytes.ContainsFunc(clean, func(r rune) bool { return r < ' ' || r == 0x7F })
			if !utf8.Valid(clean) || hasControl || !bytes.Equal(clean, AppendClean(nil, text)) {
				t.Errorf("%q became %q", text, clean)
			}
		}
	})
}
