package erasure

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

// A Matcher finds what belongs to the people of a list. Each goroutine needs its own.
type Matcher struct {
	hasher  Hasher
	byHint  map[uint32][]*model.Forgotten
	lengths []int // of the ids and addresses, in order

	// Found has the hash of each id and address that has matched, with the
	// instant of its latest line. That is zero if only texts with no date have matched.
	Found map[string]int64
}

// NewMatcher returns the Matcher of a list.
func NewMatcher(list *model.ForgottenList) *Matcher {
	m := &Matcher{hasher: NewHasher(list.Salt), byHint: map[uint32][]*model.Forgotten{}, Found: map[string]int64{}}
	for i := range list.Entries {
		entry := &list.Entries[i]
		m.byHint[entry.Hint] = append(m.byHint[entry.Hint], entry)
		if entry.Length > 0 && !slices.Contains(m.lengths, entry.Length) {
			m.lengths = append(m.lengths, entry.Length)
		}
	}
	slices.Sort(m.lengths)
	return m
}

// lookUp returns the entry of a text, or nil.
func (m *Matcher) lookUp(text []byte) *model.Forgotten {
	if len(text) == 0 {
		return nil
	}
	for _, entry := range m.byHint[m.hasher.hint(text)] {
		if entry.Hash == m.hasher.hash(text) {
			return entry
		}
	}
	return nil
}

// Line reports whether a parsed line is to be erased. Its Time and its UID must be set.
//
// An id matches the line's uid. It also matches the line's user, else its device,
// else its address, so that a change of --uid brings nobody back.
func (m *Matcher) Line(r *model.Record) bool {
	addr := rules.AddrID(r)
	ofAddr := m.lookUp(addr)
	byAddr := ofAddr != nil && m.matchAt(ofAddr, r.Time, ofAddr.AddrUntil)

	id, ofID := addr, ofAddr
	inPeriod := false
	if user := rules.User(r); user != nil {
		id, ofID = user, m.lookUp(user)
	} else if device := rules.Device(r); device != nil {
		id, ofID = device, m.lookUp(device)
		inPeriod = ofID != nil && isInPeriod(r, ofID.Periods)
	}
	byID := m.matchID(ofID, r.Time)
	byUID := !bytes.Equal(r.UID, id) && m.matchID(m.lookUp(r.UID), r.Time)
	return byAddr || inPeriod || byID || byUID
}

// matchID reports whether an entry, which may be nil, erases its visitor's lines at an instant.
func (m *Matcher) matchID(entry *model.Forgotten, nanos int64) bool {
	return entry != nil && m.matchAt(entry, nanos, entry.IDUntil)
}

// matchAt reports whether an instant is not after until. If so, it records the entry in Found, as all the match methods do.
func (m *Matcher) matchAt(entry *model.Forgotten, nanos, until int64) bool {
	if until == 0 || nanos > until {
		return false
	}
	m.Found[entry.Hash] = max(m.Found[entry.Hash], nanos)
	return true
}

func isInPeriod(r *model.Record, periods []model.Interval) bool {
	at := loggedTime(r)
	return slices.ContainsFunc(periods, func(period model.Interval) bool { return period.Contains(at) })
}

// loggedTime is a line's time as it would be without --timezone, which a rebuild may change.
func loggedTime(r *model.Record) int64 {
	if r.Received.Zoning == 0 {
		return r.Stamp.Nanos
	}
	return min(r.Stamp.Nanos, r.Received.Nanos)
}

// matchUndated reports whether a text that has no date is a forgotten id or address.
func (m *Matcher) matchUndated(text []byte) bool {
	entry := m.lookUp(text)
	return entry != nil && m.matchAt(entry, 0, max(entry.IDUntil, entry.AddrUntil))
}

// Visitor reports whether a uid is a forgotten id or address, or was joined from one, as addr+agent is.
func (m *Matcher) Visitor(uid []byte) bool {
	return m.matchUndated(uid) || bytes.ContainsRune(uid, '|') && slices.ContainsFunc(bytes.Split(uid, []byte("|")), m.matchUndated)
}

// Text reports whether a text of unknown syntax holds an id or an address with no letter or digit beside it.
func (m *Matcher) Text(text []byte) (found bool) {
	for start := range text {
		if start > 0 && isWordByte(text[start-1]) {
			continue
		}
		for _, length := range m.lengths {
			end := start + length
			if end > len(text) {
				break
			}
			if (end == len(text) || !isWordByte(text[end])) && m.matchUndated(text[start:end]) {
				found = true
			}
		}
	}
	return found
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c >= utf8.RuneSelf
}
