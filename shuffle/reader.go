package shuffle

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

const (
	chunkSize = 256 << 10
	// fetchMemory is what one spill takes while it is fetched: its index and a few chunks.
	fetchMemory = maxSharedBytes + 4*chunkSize
	// maxFetches is as many reads at once as fill a network link from S3.
	maxFetches = 16
)

// An Input is a spill, or the blocks of it that start at From or later and
// before To. A To of zero is its end.
type Input struct {
	model.Spill
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to,omitempty"`
}

// End is To, or where the spill's blocks end.
func (in *Input) End() int64 { return cmp.Or(in.To, in.IndexAt) }

// A Query selects the entries of the cells from First up to End, whose times
// are Earliest or later and, unless it is zero, Latest or earlier.
type Query struct {
	First, End       int
	Earliest, Latest int64
	Annexes          bool // whether to unpack them
}

// Everything selects all entries.
var Everything = Query{End: Cells, Annexes: true}

func (q Query) overlaps(earliest, latest int64) bool {
	return latest >= q.Earliest && (q.Latest == 0 || earliest <= q.Latest)
}

// A Reader reads spills, fetching several ahead. It keeps as many of their
// indexes as its memory allows, for the next Scan.
type Reader struct {
	store          store.Store
	fetches        int
	block, annexes []byte
	entries        [fetchedTogether]Entry
	prefetcher

	mu      sync.Mutex
	indexes map[string]*index
	room    int
}

// NewReader returns a Reader of spills on s.
func NewReader(s store.Store, memory int) *Reader {
	fetches := min(max(memory/2/fetchMemory, 1), maxFetches)
	return &Reader{store: s, fetches: fetches, indexes: map[string]*index{}, room: memory / 2}
}

// A chunk is consecutive blocks of a spill, or the failure to read them.
type chunk struct {
	index  *index
	blocks []block
	data   *[]byte
	err    error
}

var chunkBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Scan visits the selected entries whose labels are not model.Dropped, one input after another.
func (r *Reader) Scan(ctx context.Context, inputs []Input, q Query, visit func(*Entry)) error {
	var fetchers sync.WaitGroup
	defer fetchers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var ahead []chan chunk
	for i := range inputs {
		for len(ahead) < min(i+r.fetches, len(inputs)) {
			in, chunks := &inputs[len(ahead)], make(chan chunk, 2)
			ahead = append(ahead, chunks)
			fetchers.Go(func() { r.fetch(ctx, in, q, chunks) })
		}
		for c := range ahead[i] {
			if c.err == nil {
				c.err = r.decode(c, inputs[i].Labels, q, visit)
			}
			if c.err != nil {
				return r.explain(inputs[i].Key, c.err)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) decode(c chunk, labels []int64, q Query, visit func(*Entry)) (err error) {
	defer chunkBuffers.Put(c.data)
	for _, k := range c.blocks {
		if !q.overlaps(k.earliest, k.latest) {
			continue
		}
		data := (*c.data)[k.offset-c.blocks[0].offset:][:k.size]
		if xxh3.Hash(data) != k.checksum {
			return damage{errChecksum}
		}
		var at cursor
		if r.block, data, err = cutPacked(r.block, data); err == nil && q.Annexes {
			r.annexes, _, err = cutPacked(r.annexes, data)
			at.annexes = r.annexes
		}
		if err != nil {
			return damage{err}
		}
		for rest := r.block; len(rest) > 0; {
			some := r.entries[:0]
			for len(rest) > 0 && len(some) < fetchedTogether {
				e := &r.entries[len(some)]
				if rest = at.cut(rest, e, labels, c.index.shared); e.Label != model.Dropped && q.overlaps(e.Time, e.Time) {
					some = some[:len(some)+1]
				}
			}
			for i := range some {
				r.touch(some[i].Shared)
			}
			for i := range some {
				visit(&some[i])
			}
		}
	}
	return nil
}

// fetch sends the blocks that q needs of one input, all from one ranged read.
func (r *Reader) fetch(ctx context.Context, in *Input, q Query, chunks chan<- chunk) {
	defer close(chunks)
	send := func(c chunk) bool {
		select {
		case chunks <- c:
			return c.err == nil
		case <-ctx.Done():
			return false
		}
	}
	x, err := r.indexOf(ctx, &in.Spill)
	if err != nil {
		send(chunk{err: err})
		return
	}
	blocks := x.needed(in, q)
	if len(blocks) == 0 {
		return
	}
	body, err := r.store.Read(ctx, in.Key, "", blocks[0].offset, spanOf(blocks))
	if err != nil {
		send(chunk{err: err})
		return
	}
	defer body.Close()
	for len(blocks) > 0 {
		n := 1
		for n < len(blocks) && spanOf(blocks[:n+1]) <= chunkSize {
			n++
		}
		c, size := chunk{index: x, blocks: blocks[:n], data: chunkBuffers.Get().(*[]byte)}, int(spanOf(blocks[:n]))
		*c.data = slices.Grow((*c.data)[:0], size)[:size]
		_, c.err = io.ReadFull(body, *c.data)
		if blocks = blocks[n:]; !send(c) {
			return
		}
	}
}

func spanOf(blocks []block) int64 {
	last := &blocks[len(blocks)-1]
	return last.offset + last.size - blocks[0].offset
}

// needed returns the blocks from the first that q selects to the last.
func (x *index) needed(in *Input, q Query) []block {
	from := func(cell int, offset int64) int { // blocks are in the order of both
		return sort.Search(len(x.blocks), func(i int) bool { return x.blocks[i].cell >= cell && x.blocks[i].offset >= offset })
	}
	first := from(q.First, in.From)
	end := max(first, min(from(q.End, 0), from(0, in.End())))
	for first < end && !q.overlaps(x.blocks[first].earliest, x.blocks[first].latest) {
		first++
	}
	for first < end && !q.overlaps(x.blocks[end-1].earliest, x.blocks[end-1].latest) {
		end--
	}
	return x.blocks[first:end]
}

func (r *Reader) indexOf(ctx context.Context, spill *model.Spill) (*index, error) {
	r.mu.Lock()
	x := r.indexes[spill.Key]
	r.mu.Unlock()
	if x != nil {
		return x, nil
	}
	stored := make([]byte, spill.Size-spill.IndexAt)
	body, err := r.store.Read(ctx, spill.Key, "", spill.IndexAt, int64(len(stored)))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if _, err := io.ReadFull(body, stored); err != nil {
		return nil, err
	}
	if x, err = decodeIndex(stored, spill.Checksum); err != nil {
		return nil, damage{err}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if x.memory <= r.room {
		r.indexes[spill.Key], r.room = x, r.room-x.memory
	}
	return x, nil
}

type damage struct{ error }

// explain tells a spill that will never be readable from a passing fault.
func (r *Reader) explain(key string, err error) error {
	if errors.As(err, new(damage)) || errors.Is(err, store.ErrNotFound) || errors.Is(err, io.ErrUnexpectedEOF) {
		return model.Damaged(r.store.URL(key), err)
	}
	return err
}
