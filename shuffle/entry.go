// Package shuffle brings together what belongs to one key, in bounded memory:
// it files entries in cells on a store, reads cells back, sorts, and tallies.
// It knows nothing of web logs.
package shuffle

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// The cells of a spill.
const (
	// Buckets is the number of cells that keys are spread over. Changing it, or
	// Hash, changes the warehouse's format.
	Buckets = 256
	// Loose is the cell of entries that need not meet others of their key.
	Loose = Buckets
	// Cells is the number of all cells.
	Cells = Buckets + 1
)

// Hash decides the bucket of a key, and its place in a Sorter.
func Hash(key []byte) uint64 { return xxh3.Hash(key) }

// Bucket returns the cell of a key. It takes the hash's low bits, so that the
// high ones, which a Sorter starts with, stay even within a bucket.
func Bucket(key []byte) int { return int(Hash(key) % Buckets) }

// An Entry is the unit of the shuffle. Entries of one Key sort by the fields
// that follow it. The texts hold only until their owner fills in the next entry.
type Entry struct {
	Key      []byte
	Subkey   []byte // may be nil
	Time     int64  // in nanoseconds; not negative
	Label    int64  // see model.Spill.Labels
	Position int64
	Body     []byte
	Shared   []byte // a text that many entries have in common, stored once; may be nil

	// These are stored in spills, but lost in sorting.
	Digest uint32
	Annex  []byte // bulk that most readers have no use for: see Query
}

// sortedOverhead is the most that the sortable form adds to an entry's texts.
const sortedOverhead = 4 + 4 + 8 + 4 + 8 + 4

func (e *Entry) sortedSize() int {
	return len(e.Key) + len(e.Subkey) + len(e.Body) + len(e.Shared) + sortedOverhead
}

// AddEntry adds an entry in a form whose order as bytes is that of entries.
// Its label must fit 32 bits.
func (s *Sorter) AddEntry(hash uint64, e *Entry) {
	be := binary.BigEndian
	b := s.Reserve(hash, e.sortedSize())[:0]
	b = append(be.AppendUint32(b, uint32(len(e.Key))), e.Key...)
	b = append(be.AppendUint32(b, uint32(nullableLength(e.Subkey))), e.Subkey...)
	b = be.AppendUint64(be.AppendUint32(be.AppendUint64(b, uint64(e.Time)), uint32(e.Label)), uint64(e.Position))
	be.AppendUint32(append(append(b, e.Body...), e.Shared...), uint32(nullableLength(e.Shared)))
}

// SetSorted fills the entry from a record that AddEntry made.
func (e *Entry) SetSorted(b []byte) {
	be := binary.BigEndian
	end := 4 + be.Uint32(b)
	e.Key, b = b[4:end], b[end:]
	e.Subkey, b = cutNullable(b[4:], uint64(be.Uint32(b)))
	e.Time, e.Label, e.Position = int64(be.Uint64(b)), int64(be.Uint32(b[8:])), int64(be.Uint64(b[12:]))
	b, shared := b[20:len(b)-4], int(be.Uint32(b[len(b)-4:]))
	e.Body, e.Shared = b, nil
	if shared > 0 {
		e.Body, e.Shared = b[:len(b)-shared+1], b[len(b)-shared+1:]
	}
}

// nullableLength is a text's length plus one, or zero for nil.
func nullableLength(text []byte) uint64 {
	if text == nil {
		return 0
	}
	return uint64(len(text)) + 1
}

func cutNullable(b []byte, length uint64) (text, rest []byte) {
	if length == 0 {
		return nil, b
	}
	return b[: length-1 : length-1], b[length-1:]
}
