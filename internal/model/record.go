// Package model holds what every other package agrees on: the record of one
// log line, its encoding, days and the settings.
package model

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

// AllKinds has every kind.
const AllKinds = Kinds(1<<AccessLog | 1<<EventLog | 1<<AppLog)

// Has reports whether kind is in the set.
func (k Kinds) Has(kind Kind) bool { return k&(1<<kind) != 0 }

// Stand-ins for a status or a size that is NULL in the tables.
const (
	Absent = -1 // the format has no such field, so a test on it passes
	Dash   = -2 // logged as "-"
)

// A Record is one parsed line, whatever its format. A nil text is NULL and an
// empty one is not. The texts point into buffers of whoever filled the record,
// and hold only until it fills the next. Their spare capacity is not theirs to append to.
type Record struct {
	// As logged. No setting changes these, so a rebuild can start from them.
	Kind      Kind
	Stamp     Stamp
	Received  Stamp // when a collector got the event; zero if not logged
	Status    int64
	Bytes     int64
	HasMethod bool // the format logs a method, though this line's may be NULL
	Addr      []byte
	User      []byte
	Method    []byte
	Request   []byte
	Referer   []byte
	Agent     []byte
	Host      []byte
	Event     []byte // the event's type; nil in access logs and in logs without types
	Session   []byte // the client's own session id
	Extra     []byte // other fields that --uid names: see AppendExtra
	Payload   []byte // what the dwd_ tables need of an app line

	// Derived from the above and the settings.
	Time     int64 // the instant, in nanoseconds since 1970
	Offset   int32 // seconds by which the tables' clock is ahead of UTC
	UID      []byte
	Valid    bool // part of a visit, unless a duplicate
	PageView bool // valid, and a page view rather than another event
}

// Reset makes every field NULL.
func (r *Record) Reset() {
	*r = Record{Status: Absent, Bytes: Absent}
}

// Texts returns the fields that hold a text of the line.
func (r *Record) Texts() [9]*[]byte {
	return [...]*[]byte{&r.Addr, &r.User, &r.Method, &r.Request, &r.Referer, &r.Agent, &r.Host, &r.Event, &r.Session}
}

// Second is the instant in whole seconds since 1970.
func (r *Record) Second() int64 { return r.Time / 1e9 }

// Clock is the time that the tables show, in seconds since 1970 on that clock.
func (r *Record) Clock() int64 { return r.Second() + int64(r.Offset) }

// Day is the partition that the line belongs to.
func (r *Record) Day() Day { return DayOf(r.Clock()) }

// AppendExtra adds a named value to a Record.Extra. A field without a value is left out.
func AppendExtra(extra []byte, name string, value []byte) []byte {
	return appendTexts(extra, []byte(name), value)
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
