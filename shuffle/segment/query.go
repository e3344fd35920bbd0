package segment

import (
	"cmp"
	"sort"

	"github.com/clickmill/clickmill/internal/model"
)

// An Input is a segment to read, or only its blocks that start in [From, To).
// A To of zero is the end of the segment.
type Input struct {
	model.Segment
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to,omitempty"`
	// FileRanks has, for each of ChunkIDs, the rank of its file among all files. It
	// orders the lines of one instant, so only readers that sort need it.
	FileRanks []int64 `json:"file_ranks,omitempty"`
}

// Inputs returns the inputs that read segments whole.
func Inputs(segments []model.Segment) []Input {
	inputs := make([]Input, len(segments))
	for i, segment := range segments {
		inputs[i].Segment = segment
	}
	return inputs
}

// End is To, or where the segment's blocks end.
func (in *Input) End() int64 { return cmp.Or(in.To, in.IndexAt) }

// A Query selects the entries in the buckets [First, End) whose times are in
// [Earliest, Latest]. A Latest of zero is no limit.
type Query struct {
	First, End       int
	Earliest, Latest int64
	Payloads         bool // whether to decompress them too
}

// Everything selects all entries, with their payloads.
var Everything = Query{End: AllBuckets, Payloads: true}

func (q Query) overlaps(earliest, latest int64) bool {
	return latest >= q.Earliest && (q.Latest == 0 || earliest <= q.Latest)
}

// blocksFor returns the input's blocks from the first that q selects to the last.
func (x *index) blocksFor(in *Input, q Query) []blockHeader {
	// Blocks are in the order of both their buckets and their offsets.
	firstFrom := func(bucket int, offset int64) int {
		return sort.Search(len(x.blocks), func(i int) bool { return x.blocks[i].bucket >= bucket && x.blocks[i].offset >= offset })
	}
	first := firstFrom(q.First, in.From)
	end := min(firstFrom(q.End, 0), firstFrom(0, in.End()))
	end = max(first, end)
	for first < end && !q.overlaps(x.blocks[first].earliest, x.blocks[first].latest) {
		first++
	}
	for first < end && !q.overlaps(x.blocks[end-1].earliest, x.blocks[end-1].latest) {
		end--
	}
	return x.blocks[first:end]
}
