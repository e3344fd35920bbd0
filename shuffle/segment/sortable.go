package segment

import (
	"encoding/binary"

	"github.com/clickmill/clickmill/shuffle"
)

// The sortable form of an entry compares, as bytes, in the order of entries:
//
//	key length, key, subkey length, subkey, time, file rank, position, body, shared text, its length
const (
	orderSize        = 8 + 4 + 8 // the time, the rank and the position
	sortableOverhead = 4 + 4 + orderSize + 4
)

func (e *Entry) sortableSize() int {
	return len(e.Key) + len(e.Subkey) + len(e.Body) + len(e.Shared) + sortableOverhead
}

// AddTo adds the entry's sortable form to a sorter. Hash is shuffle.Hash of its key.
func (e *Entry) AddTo(sorter *shuffle.Sorter, hash uint64) {
	be := binary.BigEndian
	b := sorter.Reserve(hash, e.sortableSize())[:0]
	b = be.AppendUint32(b, uint32(len(e.Key)))
	b = append(b, e.Key...)
	b = be.AppendUint32(b, uint32(nullableLength(e.Subkey)))
	b = append(b, e.Subkey...)
	b = be.AppendUint64(b, uint64(e.Time))
	b = be.AppendUint32(b, uint32(e.FileRank))
	b = be.AppendUint64(b, uint64(e.Position))
	b = append(b, e.Body...)
	b = append(b, e.Shared...)
	be.AppendUint32(b, uint32(nullableLength(e.Shared)))
}

// SetSorted fills the entry from the sortable form that AddTo wrote.
func (e *Entry) SetSorted(b []byte) {
	be := binary.BigEndian
	keyEnd := 4 + be.Uint32(b)
	e.Key, b = b[4:keyEnd], b[keyEnd:]
	e.Subkey, b = cutNullable(b[4:], uint64(be.Uint32(b)))
	e.Time = int64(be.Uint64(b))
	e.FileRank = int64(be.Uint32(b[8:]))
	e.Position = int64(be.Uint64(b[12:]))
	sharedLength := int(be.Uint32(b[len(b)-4:]))
	b = b[orderSize : len(b)-4]
	e.Body, e.Shared = b, nil
	if sharedLength > 0 {
		bodyEnd := len(b) - (sharedLength - 1)
		e.Body, e.Shared = b[:bodyEnd], b[bodyEnd:]
	}
}

// nullableLength is a text's length plus one, or zero for nil.
func nullableLength(text []byte) uint64 {
	if text == nil {
		return 0
	}
	return uint64(len(text)) + 1
}

// cutNullable cuts a text of the given nullableLength from the start of b.
func cutNullable(b []byte, length uint64) (text, rest []byte) {
	if length == 0 {
		return nil, b
	}
	return b[: length-1 : length-1], b[length-1:]
}
