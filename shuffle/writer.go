package shuffle

import (
	"bufio"
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

const (
	// blockSize is enough to compress well, and little enough for the open
	// blocks of all cells to stay in the processor's cache.
	blockSize = 24 << 10
	// Beyond these, shared texts are stored with their entries: a reader holds all of a spill's.
	maxSharedBytes = 1 << 20
	maxSharedText  = 1<<sharedLengthBits - 1
	// What the structures around the bytes take.
	draftOverhead = 24 << 10
	blockOverhead = 128
	textOverhead  = 48
)

// A Writer files entries in cells. When its memory is full, and on Close, it
// writes one spill for each day that it holds.
type Writer struct {
	ctx    context.Context
	store  store.Store
	newKey func(model.Day) string
	memory int

	drafts  map[model.Day]*draft
	last    *draft
	used    int
	scratch []byte
	spills  []model.Spill
	err     error
}

// A draft is a spill in memory.
type draft struct {
	model.Spill
	cells     [Cells]cell
	labels    map[int64]uint32
	lastLabel uint32
	codes     model.IDMap // of the shared texts
	shared    []byte
}

type cell struct {
	open, annexes    []byte
	cursor           cursor
	earliest, latest int64
	sealed           []sealedBlock
}

type sealedBlock struct {
	block
	data []byte
}

// NewWriter returns a Writer that names its spills by newKey.
func NewWriter(ctx context.Context, s store.Store, memory int, newKey func(model.Day) string) *Writer {
	return &Writer{ctx: ctx, store: s, newKey: newKey, memory: memory, drafts: map[model.Day]*draft{}}
}

// Add files a copy of e. A failure shows in Err and Close.
func (w *Writer) Add(day model.Day, cellNumber int, e *Entry) {
	d := w.last
	if d == nil || d.Day != day {
		d = w.draftOf(day)
	}
	d.Entries++
	if cellNumber != Loose {
		d.Bucketed++
		d.BucketedBytes += int64(e.sortedSize())
	}
	c := &d.cells[cellNumber]
	if len(c.open) == 0 {
		c.cursor, c.earliest, c.latest = cursor{}, e.Time, e.Time
	}
	c.earliest, c.latest = min(c.earliest, e.Time), max(c.latest, e.Time)
	room := cap(c.open) + cap(c.annexes)
	if w.used < w.memory/2 { // else the spare room would have many days spill early
		c.open, c.annexes = roomy(c.open), roomy(c.annexes)
	}
	c.open = c.cursor.append(c.open, e, d.labelNumber(e.Label), w.sharedCode(d, e.Shared))
	c.annexes = append(c.annexes, e.Annex...)
	w.used += cap(c.open) + cap(c.annexes) - room
	if len(c.open)+len(c.annexes) >= blockSize {
		w.seal(c, cellNumber)
	}
	if w.used > w.memory {
		w.flush()
	}
}

func (w *Writer) draftOf(day model.Day) *draft {
	if w.last = w.drafts[day]; w.last == nil {
		w.last = &draft{Spill: model.Spill{Day: day}, labels: map[int64]uint32{}}
		w.drafts[day] = w.last
		w.used += draftOverhead
	}
	return w.last
}

func (d *draft) labelNumber(label int64) uint32 {
	if len(d.Labels) > 0 && d.Labels[d.lastLabel] == label {
		return d.lastLabel
	}
	number, known := d.labels[label]
	if !known {
		number = uint32(len(d.Labels))
		d.labels[label], d.Labels = number, append(d.Labels, label)
	}
	d.lastLabel = number
	return number
}

func (w *Writer) sharedCode(d *draft, text []byte) uint32 {
	if text == nil {
		return sharedNil
	}
	id := model.IDOf(text)
	if code, known := d.codes.Get(id); known {
		return code
	}
	if len(text) > maxSharedText || len(d.shared)+d.codes.Len()*textOverhead > maxSharedBytes {
		return sharedInline
	}
	code := sharedCodeOf(len(d.shared), len(text))
	d.codes.Add(id, code)
	d.shared = append(d.shared, text...)
	w.used += 2*len(text) + textOverhead
	return code
}

// seal compresses a cell's open block.
func (w *Writer) seal(c *cell, number int) {
	w.scratch = appendPacked(appendPacked(w.scratch[:0], c.open), c.annexes)
	data := bytes.Clone(w.scratch)
	k := block{cell: number, size: int64(len(data)), earliest: c.earliest, latest: c.latest, checksum: xxh3.Hash(data)}
	c.sealed = append(c.sealed, sealedBlock{k, data})
	c.open, c.annexes = c.open[:0], c.annexes[:0]
	w.used += cap(data) + blockOverhead
}

func (w *Writer) flush() {
	for _, day := range slices.Sorted(maps.Keys(w.drafts)) {
		if w.err == nil {
			w.err = w.write(w.drafts[day])
		}
		delete(w.drafts, day)
	}
	w.last, w.used = nil, 0
}

func (w *Writer) write(d *draft) error {
	d.Key = w.newKey(d.Day)
	object, err := w.store.Create(w.ctx, d.Key)
	if err != nil {
		return err
	}
	defer object.Abandon()
	out := bufio.NewWriterSize(object, int(min(chunkSize, d.Entries*256)))
	x := index{shared: d.shared}
	for number := range d.cells {
		c := &d.cells[number]
		if len(c.open) > 0 {
			w.seal(c, number)
		}
		for _, k := range c.sealed {
			_, _ = out.Write(k.data) // Flush reports a failure
			x.blocks = append(x.blocks, k.block)
			d.IndexAt += k.size
		}
		recycle(c.open)
		recycle(c.annexes)
		*c = cell{}
	}
	stored := x.encode()
	d.Size, d.Checksum = d.IndexAt+int64(len(stored)), xxh3.Hash(stored)
	_, _ = out.Write(stored)
	if err := out.Flush(); err != nil {
		return err
	}
	if _, err := object.Finish(); err != nil {
		return err
	}
	w.spills = append(w.spills, d.Spill)
	return nil
}

// Err returns the first failure to write.
func (w *Writer) Err() error { return w.err }

// Close writes what is left, and returns all the spills.
func (w *Writer) Close() ([]model.Spill, error) {
	w.flush()
	return w.spills, w.err
}
