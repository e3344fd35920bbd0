package segment

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

const (
	// batchSize is how many bytes of blocks a fetcher hands over at a time.
	batchSize = 256 << 10
	// fetchMemory is what one segment takes while it is fetched: its index and a few batches.
	fetchMemory = maxSharedBytes + 4*batchSize
	// maxFetches is as many reads at once as fill a network link from S3.
	maxFetches = 16
)

// A Reader reads segments, fetching several ahead. It caches as many of their
// indexes as its memory allows, for the next Scan.
type Reader struct {
	store   store.Store
	fetches int

	// These are reused from one block to the next.
	entryBytes, payloadBytes []byte
	entries                  [bytesutil.PrefetchBatch]Entry
	prefetcher               bytesutil.Prefetcher

	mu        sync.Mutex
	indexes   map[string]*index // by the segment's key
	cacheRoom int
}

// NewReader returns a Reader of segments on s.
func NewReader(s store.Store, memory int) *Reader {
	fetches := min(max(memory/2/fetchMemory, 1), maxFetches)
	return &Reader{store: s, fetches: fetches, indexes: map[string]*index{}, cacheRoom: memory / 2}
}

// A batch is consecutive blocks of a segment, or the failure to read them.
type batch struct {
	index  *index
	blocks []blockHeader
	data   *[]byte
	err    error
}

var batchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Scan visits the entries that q selects, one input after another. It skips those of dropped chunks.
func (r *Reader) Scan(ctx context.Context, inputs []Input, q Query, visit func(*Entry)) error {
	var fetchers sync.WaitGroup
	defer fetchers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var fetched []chan batch // for each input whose fetch has started
	for i := range inputs {
		for len(fetched) < min(i+r.fetches, len(inputs)) {
			in := &inputs[len(fetched)]
			batches := make(chan batch, 2)
			fetched = append(fetched, batches)
			fetchers.Go(func() { r.fetch(ctx, in, q, batches) })
		}
		for b := range fetched[i] {
			if b.err == nil {
				b.err = r.decodeBatch(b, &inputs[i], q, visit)
			}
			if b.err != nil {
				return r.explain(inputs[i].Key, b.err)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) decodeBatch(b batch, in *Input, q Query, visit func(*Entry)) error {
	defer batchBuffers.Put(b.data)
	for _, header := range b.blocks {
		if !q.overlaps(header.earliest, header.latest) {
			continue
		}
		data := (*b.data)[header.offset-b.blocks[0].offset:][:header.size]
		if xxh3.Hash(data) != header.checksum {
			return damageError{errChecksum}
		}
		cursor, err := r.decompress(data, q.Payloads)
		if err != nil {
			return damageError{err}
		}
		r.visitBlock(cursor, in, b.index, q, visit)
	}
	return nil
}

// decompress fills r.entryBytes from a block, and returns the cursor to read them with.
func (r *Reader) decompress(block []byte, withPayloads bool) (cursor blockCursor, err error) {
	r.entryBytes, block, err = cutCompressed(r.entryBytes, block)
	if err != nil || !withPayloads {
		return cursor, err
	}
	r.payloadBytes, _, err = cutCompressed(r.payloadBytes, block)
	cursor.payloads = r.payloadBytes
	return cursor, err
}

// visitBlock decodes several entries before it visits the first, so that their shared texts are fetched together.
func (r *Reader) visitBlock(cursor blockCursor, in *Input, x *index, q Query, visit func(*Entry)) {
	for rest := r.entryBytes; len(rest) > 0; {
		selected := 0
		for len(rest) > 0 && selected < len(r.entries) {
			e := &r.entries[selected]
			rest = cursor.cut(rest, e, in, x.sharedTexts)
			if e.ChunkID != model.Dropped && q.overlaps(e.Time, e.Time) {
				selected++
			}
		}
		entries := r.entries[:selected]
		for i := range entries {
			r.prefetcher.Prefetch(entries[i].Shared)
		}
		for i := range entries {
			visit(&entries[i])
		}
	}
}

// fetch sends the blocks that q needs of one input, all from one ranged read.
func (r *Reader) fetch(ctx context.Context, in *Input, q Query, batches chan<- batch) {
	defer close(batches)
	send := func(b batch) {
		select {
		case batches <- b:
		case <-ctx.Done():
		}
	}
	if err := r.readBatches(ctx, in, q, send); err != nil {
		send(batch{err: err})
	}
}

func (r *Reader) readBatches(ctx context.Context, in *Input, q Query, send func(batch)) error {
	x, err := r.indexOf(ctx, &in.Segment)
	if err != nil {
		return err
	}
	blocks := x.blocksFor(in, q)
	if len(blocks) == 0 {
		return nil
	}
	body, err := r.store.Read(ctx, in.Key, "", blocks[0].offset, totalSize(blocks))
	if err != nil {
		return err
	}
	defer body.Close()
	for len(blocks) > 0 && ctx.Err() == nil {
		n := 1
		for n < len(blocks) && totalSize(blocks[:n+1]) <= batchSize {
			n++
		}
		size := int(totalSize(blocks[:n]))
		data := batchBuffers.Get().(*[]byte)
		*data = slices.Grow((*data)[:0], size)[:size]
		if _, err := io.ReadFull(body, *data); err != nil {
			return err
		}
		send(batch{index: x, blocks: blocks[:n], data: data})
		blocks = blocks[n:]
	}
	return nil
}

// totalSize is the size of consecutive blocks.
func totalSize(blocks []blockHeader) int64 {
	last := &blocks[len(blocks)-1]
	return last.offset + last.size - blocks[0].offset
}

func (r *Reader) indexOf(ctx context.Context, segment *model.Segment) (*index, error) {
	r.mu.Lock()
	x := r.indexes[segment.Key]
	r.mu.Unlock()
	if x != nil {
		return x, nil
	}
	stored := make([]byte, segment.Size-segment.IndexAt)
	body, err := r.store.Read(ctx, segment.Key, "", segment.IndexAt, int64(len(stored)))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if _, err := io.ReadFull(body, stored); err != nil {
		return nil, err
	}
	x, err = decodeIndex(stored, segment.Checksum)
	if err != nil {
		return nil, damageError{err}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if x.memory <= r.cacheRoom {
		r.indexes[segment.Key] = x
		r.cacheRoom -= x.memory
	}
	return x, nil
}

// A damageError means that a segment's bytes are not those that were written.
type damageError struct{ error }

// explain turns the error of a segment that will never be readable into a refusal. Others may pass.
func (r *Reader) explain(key string, err error) error {
	if errors.As(err, new(damageError)) || errors.Is(err, store.ErrNotFound) || errors.Is(err, io.ErrUnexpectedEOF) {
		return model.Damaged(r.store.URL(key), err)
	}
	return err
}
