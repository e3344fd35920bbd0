package model

// A ForgottenList has the ids and addresses that forget has erased, so that reading the same logs does not bring them back.
type ForgottenList struct {
	Salt    string      `json:"salt"`
	Entries []Forgotten `json:"entries"` // in the order of their hashes
}

// A Forgotten stands for an id or an address, without holding it. Package jobs/erasure makes and matches them.
type Forgotten struct {
	Hash string `json:"hash"`
	// Hint is a few bits of a faster hash, which rule out nearly all other texts.
	Hint uint32 `json:"hint"`
	// Length is that of the text, so that it can be found in a line that did not parse. A device has none.
	Length int `json:"length,omitempty"`

	// The lines of the visitor with this id, and those from this address, are erased
	// up to these instants, in nanoseconds. Zero is none.
	IDUntil   int64 `json:"id_until,omitempty"`
	AddrUntil int64 `json:"addr_until,omitempty"`
	// Periods are those in which a device's anonymous lines were stitched to a forgotten user.
	Periods []Interval `json:"periods,omitempty"`
}

// An Interval is the nanoseconds from First to Last, with both.
type Interval struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// Contains reports whether an instant is in the interval.
func (i Interval) Contains(nanos int64) bool { return i.First <= nanos && nanos <= i.Last }
