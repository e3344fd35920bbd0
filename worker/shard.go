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
	// Pieces are the body and any tail. Their IDs are the labels in the task's spills, and mean nothing beyond it.
	Pieces []source.Piece `json:"pieces,omitempty"`
	Head   source.Extent  `json:"head"`
	First  *source.First  `json:"first,omitempty"`
	Notes  Notes          `json:"notes"`

	// With either of these, nothing else counts.
	Unreadable string `json:"unreadable,omitempty"`
	Changed    bool   `json:"changed,omitempty"` // since it was listed
}

func (a *attempt) shard(task *ShardTask) (err error) {
	reader, filer := source.NewReader(a.open, &a.Reading, a.memory/2), a.newFiler(a.memory/2)
	for split := range reader.Ahead(a.ctx, task.Splits) {
		s := splitSharder{attempt: a, filer: filer, url: split.URL}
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
	a.result.Spills, err = filer.Close()
	return err
}

// A splitSharder shards one split.
type splitSharder struct {
	*attempt
	filer *filer
	url   string

	out   SplitResult
	piece *source.Piece

	rejects       store.Writer
	rejectsBuffer *bufio.Writer
}

func (s *splitSharder) read(reader *source.Reader, split source.Split) (SplitResult, error) {
	defer func() {
		if s.rejects != nil {
			s.rejects.Abandon()
		}
	}()
	s.beginPiece(false)
	reading, err := reader.Read(s.ctx, split, s.take)
	if err == nil {
		err = s.finishRejects()
	}
	if s.out.Head, s.out.Pieces[0].Extent = reading.Head, reading.Body; s.piece.Tail {
		s.piece.Extent = reading.Tail
	}
	if reading.Info.NoReferer && s.out.First != nil {
		s.out.Notes.NoReferer = []string{reading.Info.Name}
	}
	for role := range s.Reading.Fields {
		if slices.ContainsFunc(reading.Mapping, func(pair [2]string) bool { return strings.EqualFold(pair[0], role) }) {
			note(&s.out.Notes.Roles, strings.ToLower(role))
		}
	}
	return s.out, err
}

func (s *splitSharder) beginPiece(tail bool) {
	id := int64(2*len(s.result.Splits) + len(s.out.Pieces) + 1)
	s.out.Pieces = append(s.out.Pieces, source.Piece{ID: id, Tail: tail})
	s.piece = &s.out.Pieces[len(s.out.Pieces)-1]
}

func (s *splitSharder) take(line *source.Line) error {
	if line.InTail && !s.piece.Tail {
		if err := s.finishRejects(); err != nil {
			return err
		}
		s.beginPiece(true)
	}
	piece, r := s.piece, line.Record
	if line.Reject != nil {
		piece.Rejected++
		return s.reject(line)
	}
	if r == nil {
		piece.Skipped++
		return nil
	}
	verdict := s.rules.Apply(r)
	if piece.Parsed++; s.out.First == nil {
		s.out.First = source.NewFirst(line)
	}
	if offset := r.Stamp.Offset; piece.West.Line == 0 || offset < piece.West.Offset {
		piece.West = source.Zoned{Offset: offset, Line: piece.Lines()}
	}
	if offset := r.Stamp.Offset; piece.East.Line == 0 || offset > piece.East.Offset {
		piece.East = source.Zoned{Offset: offset, Line: piece.Lines()}
	}
	if s.Pruned != 0 && r.Day() < s.Pruned {
		s.out.Notes.Pruned++
	} else {
		s.out.Notes.count(r, verdict)
	}
	s.filer.file(r, piece.ID, line.Offset, uint32(xxh3.Hash(line.Text)), &piece.Spans)
	return s.filer.Err()
}

// A Reject is a rejected line, as it is kept.
type Reject struct {
	source.Place
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

func (s *splitSharder) reject(line *source.Line) (err error) {
	if s.rejects == nil {
		s.piece.Rejects = s.Keys().Rejects()
		if s.rejects, err = s.store.Create(s.ctx, s.piece.Rejects); err != nil {
			return err
		}
		s.rejectsBuffer = bufio.NewWriterSize(s.rejects, 32<<10)
	}
	place := source.Place{Source: s.url, Line: line.Number, Offset: line.Offset}
	reject := Reject{place, line.Reject.Reason, string(model.AppendClean(nil, line.Text))}
	if notes := &s.out.Notes; len(notes.Rejects) < MaxSamples {
		sample := reject
		sample.Text = string(model.AppendClean(nil, line.Text[:min(len(line.Text), sampleSize)]))
		if sample.Line == 0 { // the coordinator adds the lines of the splits before
			sample.Line = source.CountsOf(s.out.Pieces).Lines()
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
