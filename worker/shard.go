package worker

import (
	"bufio"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// A ShardTask parses splits of logs and files their lines in the shards.
type ShardTask struct {
	Splits []source.Split `json:"splits"`
}

// A SplitResult is what a split held.
type SplitResult struct {
	// Chunks are the body and any tail. Their IDs are the labels in the task's segments, and mean nothing beyond it.
	Chunks []source.Chunk `json:"pieces,omitempty"`
	Head   source.Extent  `json:"head"`
	First  *source.First  `json:"first,omitempty"`
	Stats  IngestStats    `json:"notes"`

	// With either of these, nothing else counts.
	Unreadable string `json:"unreadable,omitempty"`
	Changed    bool   `json:"changed,omitempty"` // since it was listed
}

func (a *attempt) shard(task *ShardTask) (err error) {
	reader, segmentWriter := source.NewReader(a.open, &a.Reading, a.memory/2), a.newSegmentWriter(a.memory/2)
	for split := range reader.Ahead(a.ctx, task.Splits) {
		s := splitSharder{attempt: a, segmentWriter: segmentWriter, url: split.URL}
		result, err := s.read(reader, split)
		if unreadable, ok := errors.AsType[*source.Unreadable](err); ok {
			result = SplitResult{Unreadable: unreadable.Reason}
		} else if errors.Is(err, store.ErrChanged) {
			result = SplitResult{Changed: true}
		} else if err != nil {
			return err
		}
		a.result.Splits = append(a.result.Splits, result)
	}
	a.result.Segments, err = segmentWriter.Close()
	return err
}

// A splitSharder shards one split.
type splitSharder struct {
	*attempt
	segmentWriter *segmentWriter
	url           string

	out   SplitResult
	chunk *source.Chunk

	rejects       store.Writer
	rejectsBuffer *bufio.Writer
}

func (s *splitSharder) read(reader *source.Reader, split source.Split) (SplitResult, error) {
	defer func() {
		if s.rejects != nil {
			s.rejects.Abandon()
		}
	}()
	s.beginChunk(false)
	reading, err := reader.Read(s.ctx, split, s.take)
	if err == nil {
		err = s.finishRejects()
	}
	if s.out.Head, s.out.Chunks[0].Extent = reading.Head, reading.Body; s.chunk.Tail {
		s.chunk.Extent = reading.Tail
	}
	if reading.Info.NoReferer && s.out.First != nil {
		s.out.Stats.NoReferer = []string{reading.Info.Name}
	}
	for role := range s.Reading.Fields {
		if slices.ContainsFunc(reading.Mapping, func(pair [2]string) bool { return strings.EqualFold(pair[0], role) }) {
			note(&s.out.Stats.Roles, strings.ToLower(role))
		}
	}
	return s.out, err
}

func (s *splitSharder) beginChunk(tail bool) {
	id := int64(2*len(s.result.Splits) + len(s.out.Chunks) + 1)
	s.out.Chunks = append(s.out.Chunks, source.Chunk{ID: id, Tail: tail})
	s.chunk = &s.out.Chunks[len(s.out.Chunks)-1]
}

func (s *splitSharder) take(line *source.Line) error {
	if line.InTail && !s.chunk.Tail {
		if err := s.finishRejects(); err != nil {
			return err
		}
		s.beginChunk(true)
	}
	chunk, r := s.chunk, line.Record
	if line.Reject != nil {
		chunk.Rejected++
		return s.reject(line)
	}
	if r == nil {
		chunk.Skipped++
		return nil
	}
	verdict := s.rules.Apply(r)
	if chunk.Parsed++; s.out.First == nil {
		s.out.First = source.NewFirst(line)
	}
	if offset := r.Stamp.Offset; chunk.West.Line == 0 || offset < chunk.West.Offset {
		chunk.West = source.Zoned{Offset: offset, Line: chunk.Lines()}
	}
	if offset := r.Stamp.Offset; chunk.East.Line == 0 || offset > chunk.East.Offset {
		chunk.East = source.Zoned{Offset: offset, Line: chunk.Lines()}
	}
	if s.Pruned != 0 && r.Day() < s.Pruned {
		s.out.Stats.Pruned++
	} else {
		s.out.Stats.count(r, verdict)
	}
	s.segmentWriter.file(r, chunk.ID, line.Offset, uint32(xxh3.Hash(line.Text)), &chunk.Days)
	return s.segmentWriter.Err()
}

// A Reject is a rejected line, as it is kept.
type Reject struct {
	source.Place
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

func (s *splitSharder) reject(line *source.Line) (err error) {
	if s.rejects == nil {
		s.chunk.Rejects = s.Keys().Rejects()
		if s.rejects, err = s.store.Create(s.ctx, s.chunk.Rejects); err != nil {
			return err
		}
		s.rejectsBuffer = bufio.NewWriterSize(s.rejects, 32<<10)
	}
	place := source.Place{Source: s.url, Line: line.Number, Offset: line.Offset}
	reject := Reject{place, line.Reject.Reason, string(model.AppendClean(nil, line.Text))}
	if notes := &s.out.Stats; len(notes.Rejects) < MaxSamples {
		sample := reject
		sample.Text = string(model.AppendClean(nil, line.Text[:min(len(line.Text), sampleSize)]))
		if sample.Line == 0 { // the coordinator adds the lines of the splits before
			sample.Line = source.CountsOf(s.out.Chunks).Lines()
		}
		notes.Rejects = append(slices.Clip(notes.Rejects), sample)
	}
	encoder := json.NewEncoder(s.rejectsBuffer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(reject)
}

func (s *splitSharder) finishRejects() error {
	if s.rejects == nil {
		return nil
	}
	err := s.rejectsBuffer.Flush()
	if err == nil {
		_, err = s.rejects.Finish()
	}
	s.rejects.Abandon()
	s.rejects = nil
	return err
}
