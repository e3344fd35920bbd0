package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A sortedLine is a line as the sorter holds it, and its record.
type sortedLine struct {
	sorted []byte
	record model.Record
	entry  segment.Entry
}

func (l *sortedLine) decode(sorted []byte) {
	l.sorted = sorted
	l.entry.SetSorted(sorted)
	l.entry.ToRecord(&l.record)
}

// A firstsFilter takes groups of lines, and passes on the first line of each key
// in a group. It keeps their order, and stays within its memory however large a group is.
type firstsFilter struct {
	ctx  context.Context
	next func(*sortedLine)

	// The keys of the group. Most groups have one, which needs no map.
	hasKey    bool
	firstKey  textid.ID
	otherKeys map[textid.ID]struct{}
	maxKeys   int

	// Once otherKeys is full, lines are deferred to the end of the group. There they
	// are sorted by key to find the first of each, and those are sorted back by place.
	byKey, byPlace *shuffle.Sorter
	deferred       uint64
	err            error
}

// An item of byKey is the key, the place in the group, and the line.
const (
	keySize   = 16
	placeSize = 8
)

func newFirstsFilter(ctx context.Context, memory int, next func(*sortedLine)) *firstsFilter {
	const bytesPerKey = 80 // in a Go map that is growing
	return &firstsFilter{
		ctx: ctx, next: next,
		otherKeys: map[textid.ID]struct{}{},
		maxKeys:   memory / 3 / bytesPerKey,
		byKey:     shuffle.NewSorter(memory / 3),
		byPlace:   shuffle.NewSorter(memory / 3),
	}
}

// add takes the next line of the group.
func (f *firstsFilter) add(key textid.ID, line *sortedLine) {
	if !f.hasKey {
		f.hasKey = true
		f.firstKey = key
		f.next(line)
		return
	}
	if _, seen := f.otherKeys[key]; seen || key == f.firstKey {
		return
	}
	if len(f.otherKeys) < f.maxKeys {
		f.otherKeys[key] = struct{}{}
		f.next(line)
		return
	}
	f.deferred++
	item := f.byKey.Reserve(key.Hi, keySize+placeSize+len(line.sorted))
	binary.BigEndian.PutUint64(item, key.Hi)
	binary.BigEndian.PutUint64(item[keySize/2:], key.Lo)
	binary.BigEndian.PutUint64(item[keySize:], f.deferred)
	copy(item[keySize+placeSize:], line.sorted)
}

// addUnique takes a line that has no key, and so repeats no other.
func (f *firstsFilter) addUnique(line *sortedLine) {
	if f.deferred == 0 {
		f.next(line)
		return
	}
	f.deferred++
	copy(f.byPlace.Reserve(f.deferred, len(line.sorted)), line.sorted)
}

// endGroup passes on the deferred lines, and forgets the keys.
func (f *firstsFilter) endGroup() {
	if f.deferred > 0 {
		f.passDeferred()
	}
	f.hasKey = false
	// Clearing a map takes time in proportion to the largest size that it has had.
	if len(f.otherKeys) > 8 {
		f.otherKeys = map[textid.ID]struct{}{}
	} else if len(f.otherKeys) > 0 {
		clear(f.otherKeys)
	}
}

func (f *firstsFilter) passDeferred() {
	var lastKey []byte
	byKeyErr := f.byKey.Drain(f.ctx, func(item []byte) {
		key, sorted := item[:keySize], item[keySize+placeSize:]
		if !bytes.Equal(key, lastKey) {
			lastKey = append(lastKey[:0], key...)
			place := binary.BigEndian.Uint64(item[keySize:])
			copy(f.byPlace.Reserve(place, len(sorted)), sorted)
		}
	})
	var line sortedLine
	byPlaceErr := f.byPlace.Drain(f.ctx, func(sorted []byte) {
		line.decode(sorted)
		f.next(&line)
	})
	f.err = cmp.Or(f.err, byKeyErr, byPlaceErr)
	f.deferred = 0
}

func (f *firstsFilter) close() {
	f.byKey.Close()
	f.byPlace.Close()
}
