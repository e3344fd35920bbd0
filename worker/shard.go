package worker

import (
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// A ShardTask parses splits of logs, and stores their lines in segments.
type ShardTask struct {
	Splits []source.Split `json:"splits"`
	// IsStraggler says that the task will outlast the others by far, and so may use their cores.
	IsStraggler bool `json:"is_straggler,omitempty"`
}

// A SplitResult is what a split held.
type SplitResult struct {
	// Chunks are the complete lines, and then any last line with no line ending. Their IDs
	// are those in the task's segments. The coordinator replaces them with ids of the warehouse.
	Chunks []source.Chunk `json:"chunks,omitempty"`
	Head   source.Extent  `json:"head"`
	First  *source.First  `json:"first,omitempty"`
	Stats  IngestStats    `json:"stats"`

	// If either of these is set, the split's lines must not be used.
	Unreadable string `json:"unreadable,omitempty"`
	Changed    bool   `json:"changed,omitempty"` // since it was listed

	IsArchive bool `json:"is_archive,omitempty"` // that is why it is Unreadable
}

// maxChunksPerSplit lets each split number its chunks without knowing how many the others have.
const maxChunksPerSplit = 2

func (a *attempt) shard(task *ShardTask) (err error) {
	reader := source.NewReader(a.open, &a.Reading, a.memory/2)
	defer reader.Close()
	reader.Pipelined = task.IsStraggler && runtime.GOMAXPROCS(0) > 1
	writer := a.newSegmentWriter(a.memory * 7 / 16)
	writer.scattered = a.newScatteredLines(a.memory / 16)
	judge := a.newLineJudge()
	for split := range reader.Ahead(a.ctx, task.Splits) {
		s := splitSharder{attempt: a, writer: writer, judge: judge, url: split.URL, firstChunkID: int64(1 + maxChunksPerSplit*len(a.result.Splits))}
		err := s.read(reader, split)
		unreadable, isUnreadable := errors.AsType[*source.Unreadable](err)
		switch {
		case isUnreadable:
			s.split = SplitResult{Unreadable: unreadable.Reason, IsArchive: errors.Is(err, source.ErrArchive)}
		case errors.Is(err, store.ErrChanged):
			s.split = SplitResult{Changed: true}
		case err != nil:
			return err
		}
		a.result.Splits = append(a.result.Splits, s.split)
	}
	a.result.Scattered, err = writer.scattered.writer.Close()
	if err != nil {
		return err
	}
	a.result.Segments, err = writer.Close()
	return err
}

// A splitSharder stores the lines of one split.
type splitSharder struct {
	*attempt
	writer       *segmentWriter
	judge        lineJudge
	url          string
	firstChunkID int64

	split   SplitResult
	chunk   *source.Chunk // the last of the split's
	rejects rejectFile    // of that chunk
}

func (s *splitSharder) read(reader *source.Reader, split source.Split) error {
	defer s.rejects.abandon()
	s.beginChunk()
	reading, err := reader.Read(s.ctx, split, s.addLine)
	if err != nil {
		return err
	}
	s.split.Head = reading.Head
	s.split.Chunks[0].Extent = reading.Body
	if s.chunk.Tail {
		s.chunk.Extent = reading.Tail
	}
	s.describeFormat(&reading)
	return s.rejects.finish(s.chunk)
}

// describeFormat records what the summary has to say of the file's format.
func (s *splitSharder) describeFormat(reading *source.Reading) {
	stats := &s.split.Stats
	if reading.Info.NoReferer && s.split.First != nil {
		stats.NoReferer = []string{reading.Info.Name}
	}
	for role := range s.Reading.Fields {
		if slices.ContainsFunc(reading.Mapping, func(pair [2]string) bool { return strings.EqualFold(pair[0], role) }) {
			addName(&stats.Roles, strings.ToLower(role))
		}
	}
}

func (s *splitSharder) beginChunk() {
	id := s.firstChunkID + int64(len(s.split.Chunks))
	s.split.Chunks = append(s.split.Chunks, source.Chunk{ID: id})
	s.chunk = &s.split.Chunks[len(s.split.Chunks)-1]
}

func (s *splitSharder) addLine(line *source.Line) error {
	if line.InTail && !s.chunk.Tail {
		if err := s.rejects.finish(s.chunk); err != nil {
			return err
		}
		s.beginChunk()
		s.chunk.Tail = true
	}
	switch {
	case line.Reject != nil && !s.judge.namesForgotten(line.Text):
		s.chunk.Rejected++
		return s.reject(line)
	case line.Reject != nil, line.Record == nil:
		s.chunk.Skipped++
		return nil
	default:
		s.chunk.Parsed++
		return s.storeRecord(line)
	}
}

func (s *splitSharder) storeRecord(line *source.Line) error {
	r := line.Record
	verdict, isForgotten := s.judge.apply(r)
	if s.split.First == nil { // even a forgotten line, so that a copy of the file is recognized
		s.split.First = source.NewFirst(line)
	}
	if isForgotten {
		s.chunk.Forgotten++
		return nil
	}
	trackOffsets(s.chunk, r)
	if r.Day() < s.Pruned {
		s.split.Stats.Pruned++
	} else {
		s.split.Stats.count(s.rules, r, verdict)
	}
	s.writer.write(r, lineOrigin{s.chunk.ID, line.Offset, s.rules.MaskDigest(uint32(xxh3.Hash(line.Text)))}, &s.chunk.Days)
	return s.writer.Err()
}

// trackOffsets remembers the chunk's lines with the least and the greatest offset from UTC.
func trackOffsets(chunk *source.Chunk, r *model.Record) {
	offset := r.Stamp.Offset
	if chunk.West.Line == 0 || offset < chunk.West.Offset {
		chunk.West = source.Zoned{Offset: offset, Line: chunk.Lines()}
	}
	if chunk.East.Line == 0 || offset > chunk.East.Offset {
		chunk.East = source.Zoned{Offset: offset, Line: chunk.Lines()}
	}
}

// reject keeps a rejected line in the warehouse, and the first few for the summary too.
func (s *splitSharder) reject(line *source.Line) error {
	if s.chunk.Rejects == "" {
		s.chunk.Rejects = s.Keys().Rejects()
		if err := s.rejects.create(s.ctx, s.store, s.chunk.Rejects); err != nil {
			return err
		}
	}
	reject := Reject{
		Place:  source.Place{Source: s.url, Line: line.Number, Offset: line.Offset},
		Reason: s.rejectReason(line.Reject.Reason),
		Text:   s.rejectedText(line.Text, line.Reject.Columns),
	}
	if stats := &s.split.Stats; len(stats.Rejects) < MaxSamples {
		sample := reject
		sample.Text = strings.ToValidUTF8(reject.Text[:min(len(reject.Text), sampleSize)], "")
		if sample.Line == 0 { // the coordinator adds the lines of the splits before this one
			sample.Line = source.CountsOf(s.split.Chunks).Lines()
		}
		stats.Rejects = append(stats.Rejects, sample)
	}
	return s.rejects.write(reject)
}
