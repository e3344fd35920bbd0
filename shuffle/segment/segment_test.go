package segment

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/minio/minlz"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// write returns the segments of the entries that add gives to a Writer.
func write(t *testing.T, s store.Store, memory int, add func(*Writer)) []model.Segment {
	keys := 0
	w := NewWriter(t.Context(), s, memory, func(model.Day) string {
		keys++
		return fmt.Sprint(keys)
	})
	add(w)
	segments, err := w.Close()
	if err != nil {
		t.Fatal(err)
	}
	return segments
}

func FuzzSegment(f *testing.F) {
	f.Add([]byte("key"), []byte(nil), []byte("body"), []byte("agent"), uint64(1e18), uint16(3000), uint8(7))
	f.Add([]byte{}, []byte{}, []byte{}, bytes.Repeat([]byte("long"), 300), uint64(1), uint16(1), uint8(0))
	f.Fuzz(func(t *testing.T, key, subkey, body, shared []byte, time uint64, n uint16, bucket uint8) {
		const droppedChunk = 2
		s := storetest.Open(t, t.TempDir())
		var want, got []string
		segments := write(t, s, 1<<20, func(w *Writer) {
			for i := range int64(n % 4096) {
				e := Entry{
					Key: append([]byte{}, key...), Subkey: subkey, Body: append([]byte{}, body...), Shared: shared,
					Time: int64(time>>2) + i*i%77*1e8, ChunkID: 1 + i%3, Position: i * 9, Digest: uint32(i), Payload: fmt.Append(nil, i),
				}
				w.Add(1, int(bucket)+int(i%2), &e)
				if i%2 == 0 && e.ChunkID != droppedChunk {
					want = append(want, fmt.Sprintf("%#v", e))
				}
			}
		})
		newIDs := map[int64]int64{1: 1, droppedChunk: model.Dropped, 3: 3}
		var inputs []Input
		for _, segment := range model.MapChunkIDs(segments, func(id int64) int64 { return newIDs[id] }) {
			half := segment.IndexAt/2 + 1
			inputs = append(inputs, Input{Segment: segment, To: half}, Input{Segment: segment, From: half})
		}
		query := Query{First: int(bucket), End: int(bucket) + 1, Payloads: true}
		err := NewReader(s, 1<<20).Scan(t.Context(), inputs, query, func(e *Entry) { got = append(got, fmt.Sprintf("%#v", *e)) })
		if err != nil || !slices.Equal(want, got) {
			t.Errorf("%v %.1000s", err, cmp.Diff(want, got))
		}
	})
}

func TestAScanThatSkipsPayloadsSeesNone(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	segments := write(t, s, 1<<20, func(w *Writer) { w.Add(1, 0, &Entry{ChunkID: 1, Payload: []byte("bulk")}) })
	reader := NewReader(s, 1<<20)
	var payloads []string
	for _, q := range []Query{Everything, {End: AllBuckets}} {
		if err := reader.Scan(t.Context(), Inputs(segments), q, func(e *Entry) { payloads = append(payloads, string(e.Payload)) }); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(payloads, []string{"bulk", ""}) {
		t.Errorf("got %q", payloads)
	}
}

func TestDaysThatFitInMemoryMakeOneSegmentEach(t *testing.T) {
	const days = 9
	segments := write(t, storetest.Open(t, t.TempDir()), 30<<20, func(w *Writer) {
		for i := range days * AllBuckets * 30 { // 3.5 KiB a bucket
			w.Add(model.Day(1+i%days), i/days%AllBuckets, &Entry{ChunkID: 1, Body: make([]byte, 100)})
		}
	})
	if len(segments) != days {
		t.Errorf("%d segments", len(segments))
	}
}

func TestCompressionTakesAnySize(t *testing.T) {
	for _, size := range []int{0, 1, 1000, minlz.MaxBlockSize, 2*minlz.MaxBlockSize + 1} {
		want := bytes.Repeat([]byte("seven b"), size/7+1)[:size]
		got, rest, err := cutCompressed(make([]byte, 9), append(appendCompressed(nil, want), "rest"...))
		if err != nil || !bytes.Equal(got, want) || string(rest) != "rest" {
			t.Errorf("%d bytes came back as %d, before %q: %v", size, len(got), rest, err)
		}
	}
}
