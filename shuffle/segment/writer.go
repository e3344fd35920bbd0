package segment

import (
	"bufio"
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/textid"
)

const (
	// blockSize is enough to compress well, and little enough for the open
	// blocks of all buckets to stay in the processor's cache.
	blockSize = 24 << 10
	// A reader holds all the shared texts of a segment. Beyond these limits, a text is stored with its entry.
	maxSharedBytes = 1 << 20
	maxSharedText  = 1<<sharedLengthBits - 1
	// The memory that the structures around the bytes take.
	builderOverhead = 24 << 10
	blockOverhead   = 128
	textOverhead    = 48
)

// A Writer gathers entries by day and bucket. Whenever its memory is full, and on
// Close, it writes one segment for each day that it holds.
type Writer struct {
	ctx    context.Context
	store  store.Store
	newKey func(model.Day) string
	memory int

	builders map[model.Day]*builder
	last     *builder // the one that took the last entry
	used     int
	scratch  []byte
	written  []model.Segment
	err      error
}

// A builder is a segment that is still in memory.
type builder struct {
	model.Segment
	buckets        [AllBuckets]bucketBuilder
	chunkIndexes   map[int64]uint32 // into ChunkIDs
	lastChunkIndex uint32
	sharedCodes    textid.Map
	sharedTexts    []byte
}

// A bucketBuilder is a bucket's open block, and the compressed ones before it.
type bucketBuilder struct {
	entries, payloads []byte
	cursor            blockCursor
	earliest, latest  int64
	sealed            []sealedBlock
}

type sealedBlock struct {
	header blockHeader
	data   []byte
}

// NewWriter returns a Writer that names its segments by newKey.
func NewWriter(ctx context.Context, s store.Store, memory int, newKey func(model.Day) string) *Writer {
	return &Writer{ctx: ctx, store: s, newKey: newKey, memory: memory, builders: map[model.Day]*builder{}}
}

// Add stores a copy of e. A failure shows in Err and Close.
func (w *Writer) Add(day model.Day, bucket int, e *Entry) {
	segment := w.last
	if segment == nil || segment.Day != day {
		segment = w.builderOf(day)
	}
	segment.Entries++
	if bucket != Unkeyed {
		segment.Bucketed++
		segment.BucketedBytes += int64(e.sortableSize())
	}
	b := &segment.buckets[bucket]
	if len(b.entries) == 0 {
		b.cursor = blockCursor{}
		b.earliest, b.latest = e.Time, e.Time
	}
	b.earliest = min(b.earliest, e.Time)
	b.latest = max(b.latest, e.Time)

	capacity := cap(b.entries) + cap(b.payloads)
	// Full-size buffers for many days would fill the memory early, and make many small segments.
	if w.used < w.memory/2 {
		b.entries = growIfBusy(b.entries)
		b.payloads = growIfBusy(b.payloads)
	}
	b.entries = b.cursor.append(b.entries, e, segment.chunkIndex(e.ChunkID), w.sharedCode(segment, e.Shared))
	b.payloads = append(b.payloads, e.Payload...)
	w.used += cap(b.entries) + cap(b.payloads) - capacity

	if len(b.entries)+len(b.payloads) >= blockSize {
		w.seal(b, bucket)
	}
	if w.used > w.memory {
		w.flush()
	}
}

func (w *Writer) builderOf(day model.Day) *builder {
	if w.builders[day] == nil {
		w.builders[day] = &builder{Segment: model.Segment{Day: day}, chunkIndexes: map[int64]uint32{}}
		w.used += builderOverhead
	}
	w.last = w.builders[day]
	return w.last
}

func (b *builder) chunkIndex(id int64) uint32 {
	if len(b.ChunkIDs) > 0 && b.ChunkIDs[b.lastChunkIndex] == id {
		return b.lastChunkIndex
	}
	index, known := b.chunkIndexes[id]
	if !known {
		index = uint32(len(b.ChunkIDs))
		b.chunkIndexes[id] = index
		b.ChunkIDs = append(b.ChunkIDs, id)
	}
	b.lastChunkIndex = index
	return index
}

func (w *Writer) sharedCode(b *builder, text []byte) uint32 {
	if text == nil {
		return sharedNil
	}
	id := textid.Of(text)
	if code, known := b.sharedCodes.Get(id); known {
		return code
	}
	if len(text) > maxSharedText || len(b.sharedTexts)+b.sharedCodes.Len()*textOverhead > maxSharedBytes {
		return sharedInline
	}
	code := sharedCodeOf(len(b.sharedTexts), len(text))
	b.sharedCodes.Add(id, code)
	b.sharedTexts = append(b.sharedTexts, text...)
	w.used += 2*len(text) + textOverhead
	return code
}

// seal compresses a bucket's open block, and starts the next.
func (w *Writer) seal(b *bucketBuilder, bucket int) {
	w.scratch = appendCompressed(w.scratch[:0], b.entries)
	w.scratch = appendCompressed(w.scratch, b.payloads)
	data := bytes.Clone(w.scratch)
	header := blockHeader{bucket: bucket, size: int64(len(data)), earliest: b.earliest, latest: b.latest, checksum: xxh3.Hash(data)}
	b.sealed = append(b.sealed, sealedBlock{header, data})
	b.entries = b.entries[:0]
	b.payloads = b.payloads[:0]
	w.used += cap(data) + blockOverhead
}

func (w *Writer) flush() {
	for _, day := range slices.Sorted(maps.Keys(w.builders)) {
		if w.err == nil {
			w.err = w.write(w.builders[day])
		}
		delete(w.builders, day)
	}
	w.last = nil
	w.used = 0
}

func (w *Writer) write(segment *builder) error {
	segment.Key = w.newKey(segment.Day)
	object, err := w.store.Create(w.ctx, segment.Key)
	if err != nil {
		return err
	}
	defer object.Abandon()
	// Errors in writing to out are reported by its Flush.
	out := bufio.NewWriterSize(object, int(min(batchSize, segment.Entries*256)))
	x := index{sharedTexts: segment.sharedTexts}
	for bucket := range segment.buckets {
		b := &segment.buckets[bucket]
		if len(b.entries) > 0 {
			w.seal(b, bucket)
		}
		for _, block := range b.sealed {
			_, _ = out.Write(block.data)
			x.blocks = append(x.blocks, block.header)
			segment.IndexAt += block.header.size
		}
		recycle(b.entries)
		recycle(b.payloads)
		*b = bucketBuilder{}
	}
	encodedIndex := x.encode()
	segment.Size = segment.IndexAt + int64(len(encodedIndex))
	segment.Checksum = xxh3.Hash(encodedIndex)
	_, _ = out.Write(encodedIndex)
	if err := out.Flush(); err != nil {
		return err
	}
	if _, err := object.Finish(); err != nil {
		return err
	}
	w.written = append(w.written, segment.Segment)
	return nil
}

// Err returns the first failure to write.
func (w *Writer) Err() error { return w.err }

// Close writes what is left, and returns all the segments.
func (w *Writer) Close() ([]model.Segment, error) {
	w.flush()
	return w.written, w.err
}
