// Package model holds what every other package agrees on: the record of one
// log line and its encoding, days and times, and the kinds of error.
package model

import "github.com/clickmill/clickmill/internal/bytesutil"

// Kind is the kind of log that a line came from.
type Kind uint8

// The kinds of log.
const (
	AccessLog Kind = iota
	EventLog
	AppLog
)

// Kinds is a set of kinds of log.
type Kinds uint8

// Has reports whether kind is in the set.
func (k Kinds) Has(kind Kind) bool { return k&(1<<kind) != 0 }

// Stand-ins for a status or a size that is NULL in the tables.
const (
	Absent = -1 // the format has no such field, so a test on it passes
	Dash   = -2 // logged as "-"
)

// A Record is one parsed line, whatever its format. A nil text is NULL, and an empty
// one is not. The texts point into the buffers of whoever filled the record. They are
// valid only until it fills the next, and must not be appended to.
type Record struct {
	// These are as logged. No setting changes them, so a rebuild can start from them.
	Kind       Kind
	HasMethod  bool // the format logs a method, though this line's may be NULL
	Stamp      Stamp
	Received   Stamp // when a collector got the event; zero if not logged
	Status     int64
	Bytes      int64
	Addr       []byte
	User       []byte
	Device     []byte // the id of the browser or the app's installation
	Method     []byte
	Request    []byte
	Referer    []byte
	Agent      []byte
	Host       []byte
	Event      []byte // the event's type; nil in access logs and in logs without types
	Session    []byte // the client's own session id
	Attributes Attributes
	Extra      []byte // other fields that --uid names: see AppendExtra
	Payload    []byte // what the dwd_ tables need of an app line

	// These are derived from the above and the settings.
	Time     int64 // the instant, in nanoseconds since 1970
	Offset   int32 // seconds by which the tables' clock is ahead of UTC
	Valid    bool  // part of a visit, unless it is a duplicate
	PageView bool  // valid, and a page view rather than another event
	Reason   uint8 // for a line that is not valid, the number of the first test that it failed
	UID      []byte
}

// Reset makes every field NULL.
func (r *Record) Reset() {
	*r = Record{Status: Absent, Bytes: Absent}
}

// Texts returns the fields that each hold one text of the line.
func (r *Record) Texts() [10]*[]byte {
	return [...]*[]byte{&r.Addr, &r.User, &r.Device, &r.Method, &r.Request, &r.Referer, &r.Agent, &r.Host, &r.Event, &r.Session}
}

// CopyTo makes other a copy of r, whose texts are in an arena.
func (r *Record) CopyTo(other *Record, texts *bytesutil.Arena) {
	*other = *r
	for _, text := range other.Texts() {
		*text = texts.Copy(*text)
	}
	other.Attributes = texts.Copy(r.Attributes)
	other.Extra = texts.Copy(r.Extra)
	other.Payload = texts.Copy(r.Payload)
	other.UID = texts.Copy(r.UID)
}

// Second is the instant in whole seconds since 1970.
func (r *Record) Second() int64 { return r.Time / 1e9 }

// Clock is the time that the tables show, in seconds since 1970 on that clock.
func (r *Record) Clock() int64 { return r.Second() + int64(r.Offset) }

// Day is the partition that the line belongs to.
func (r *Record) Day() Day { return DayOf(r.Clock()) }

// AppendExtra adds a named value to a Record.Extra.
func AppendExtra(extra []byte, name string, value []byte) []byte {
	return appendTexts(extra, []byte(name), value)
}

// AppendMappedExtra appends the record's Extra with each value replaced by change's result.
func (r *Record) AppendMappedExtra(dst []byte, change func(value []byte) []byte) []byte {
	for rest := r.Extra; len(rest) > 0; {
		var pair [2][]byte
		rest = cutTexts(pair[:], rest)
		dst = appendTexts(dst, pair[0], change(pair[1]))
	}
	return dst
}

// ExtraValue returns the value that AppendExtra stored under name, or nil.
func (r *Record) ExtraValue(name string) []byte {
	for rest := r.Extra; len(rest) > 0; {
		var key, value []byte
		key, rest = cutText(rest)
		value, rest = cutText(rest)
		if string(key) == name {
			return value
		}
	}
	return nil
}
