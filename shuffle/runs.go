package shuffle

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	runBuffer = 64 << 10
	runHeader = 8 + 4 // a record's hash and size
)

// runs are the sorted runs of an external merge sort, one after another in a temporary file.
type runs struct {
	file    *os.File
	size    int64
	list    []*io.SectionReader
	longest int // the size of the longest record
}

func scratchError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sorting through the temporary folder: %w: free some space there, or set TMPDIR to another", err)
}

// write adds a run of the records that fill adds, which must be in order.
func (r *runs) write(fill func(add func(hash uint64, record []byte)) error) (err error) {
	if r.file == nil {
		r.file, err = os.CreateTemp("", "clickmill-")
		if err != nil {
			return scratchError(err)
		}
		_ = os.Remove(r.file.Name()) // so that a kill leaves nothing behind; on Windows this fails, and close removes it
	}
	start := r.size
	out := bufio.NewWriterSize(r.file, runBuffer)
	err = fill(func(hash uint64, record []byte) {
		header := binary.LittleEndian.AppendUint64(out.AvailableBuffer(), hash)
		_, _ = out.Write(binary.LittleEndian.AppendUint32(header, uint32(len(record)))) // Flush reports a failure
		_, _ = out.Write(record)
		r.size += int64(runHeader + len(record))
		r.longest = max(r.longest, len(record))
	})
	r.list = append(r.list, io.NewSectionReader(r.file, start, r.size-start))
	return cmp.Or(err, scratchError(out.Flush()))
}

// merge visits the records of all runs in order. Where there are more runs
// than memory has buffers for, it first makes longer ones.
func (r *runs) merge(ctx context.Context, memory int, visit func(record []byte)) error {
	for width := max(memory/(runBuffer+r.longest), 2); len(r.list) > width; {
		some := r.list[:width]
		r.list = r.list[width:]
		if err := r.write(func(add func(uint64, []byte)) error { return mergeRuns(ctx, some, add) }); err != nil {
			return err
		}
	}
	return mergeRuns(ctx, r.list, func(_ uint64, record []byte) { visit(record) })
}

func (r *runs) close() {
	if r.file != nil {
		_ = r.file.Close()
		_ = os.Remove(r.file.Name())
	}
	*r = runs{}
}

func mergeRuns(ctx context.Context, list []*io.SectionReader, visit func(uint64, []byte)) error {
	var open heads
	for _, run := range list {
		h := &head{in: bufio.NewReaderSize(run, int(min(runBuffer, run.Size())))}
		if err := h.advance(); err == nil {
			heap.Push(&open, h)
		} else if !errors.Is(err, io.EOF) {
			return scratchError(err)
		}
	}
	for n := 0; len(open) > 0; n++ {
		if n%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		visit(open[0].hash, open[0].record)
		switch err := open[0].advance(); {
		case err == nil:
			heap.Fix(&open, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		default:
			return scratchError(err)
		}
	}
	return nil
}

// A head is the first record of a run that is yet to be visited.
type head struct {
	in     *bufio.Reader
	header [runHeader]byte
	hash   uint64
	record []byte
}

func (h *head) advance() error {
	if _, err := io.ReadFull(h.in, h.header[:]); err != nil {
		return err
	}
	size := int(binary.LittleEndian.Uint32(h.header[8:]))
	h.hash = binary.LittleEndian.Uint64(h.header[:])
	h.record = slices.Grow(h.record[:0], size)[:size]
	_, err := io.ReadFull(h.in, h.record)
	return err
}

// heads is a heap whose first element has the least record.
type heads []*head

func (h heads) Len() int      { return len(h) }
func (h heads) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *heads) Push(x any)   { *h = append(*h, x.(*head)) }

func (h heads) Less(i, j int) bool {
	if h[i].hash != h[j].hash {
		return h[i].hash < h[j].hash
	}
	return bytes.Compare(h[i].record, h[j].record) < 0
}

func (h *heads) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
