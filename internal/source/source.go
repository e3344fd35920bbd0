package source

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
)

// A Source is the content of a file that has been read, under whatever names. Its
// text never changes: a file that grows becomes a new source, which shares the old one's chunks.
type Source struct {
	ID   int64  `json:"id"`
	Name string `json:"name"` // the URL that it was read from, for messages
	// Live says that its lines are in the tables. A source that is a prefix of a live one, or
	// that has been pruned, is not live. It is kept only to recognize the files that hold it.
	Live  bool     `json:"live,omitempty"`
	Head  Extent   `json:"head"`
	First *First   `json:"first,omitempty"` // nil if no line parsed, or all are pruned
	Extra []string `json:"extra,omitempty"` // the fields that were kept for --uid
	Flags string   `json:"flags,omitempty"` // the Digest of the Options that it was read with, or MixedFlags
	// ReaderVersion is the oldest that any of its lines were parsed by. That of release 0.1 is 0.
	ReaderVersion int     `json:"reader_version,omitempty"`
	Chunks        []Chunk `json:"pieces"`
}

// ReaderVersion is raised when the parsers store more of a line than they did.
// A rebuild then reads again the files that an older version has read.
const ReaderVersion = 1

// MixedFlags are the Flags of a source whose chunks were read in different ways.
const MixedFlags = "mixed"

// An Extent is a range of a file's text.
type Extent struct {
	From   int64  `json:"from,omitempty"`
	To     int64  `json:"to"`
	Digest uint64 `json:"digest"`
}

// A Chunk is a range of a file's lines that one task has read. Each stored line has the ID of its chunk.
type Chunk struct {
	ID int64 `json:"id"`
	Extent
	// Tail says that it is a last line with no line ending. If the file grows, that line is dropped and read again.
	Tail bool `json:"tail,omitempty"`
	Counts
	Rejects       string     `json:"rejects,omitempty"`        // the key of the rejected lines
	RejectsCRC32C uint32     `json:"rejects_crc32c,omitempty"` // of that file; format 1 has none
	Days          []DayStats `json:"spans,omitempty"`
	// West and East are the lines with the least and the greatest offset from UTC.
	West Zoned `json:"west,omitzero"`
	East Zoned `json:"east,omitzero"`
}

// Counts say what became of lines.
type Counts struct {
	Parsed   int64 `json:"parsed,omitempty"`
	Rejected int64 `json:"rejected,omitempty"`
	Skipped  int64 `json:"skipped,omitempty"`
	// Forgotten counts the parsed lines that are not stored, because forget has erased their visitor.
	Forgotten int64 `json:"forgotten,omitempty"`
}

// Lines counts all of them.
func (c Counts) Lines() int64 { return c.Parsed + c.Rejected + c.Skipped }

// hasUnforgotten reports whether any parsed line is of someone who has not been forgotten.
func (c Counts) hasUnforgotten() bool { return c.Parsed > c.Forgotten }

// Add counts more lines.
func (c *Counts) Add(more Counts) {
	c.Parsed += more.Parsed
	c.Rejected += more.Rejected
	c.Skipped += more.Skipped
	c.Forgotten += more.Forgotten
}

// A Zoned is the number of a line, and the offset from UTC that it was logged with.
type Zoned struct {
	Offset int32 `json:"offset,omitempty"`
	Line   int64 `json:"line"` // in its chunk, from 1; 0 if there is no such line
}

// A First is the first parsed line of a file, which decides the order of files.
// It has none of the line's text, which may hold a secret or a person's address.
type First struct {
	Stamp    model.Stamp `json:"stamp"`
	Received model.Stamp `json:"received,omitzero"`
	Offset   int64       `json:"offset,omitempty"`
	Digest   uint64      `json:"digest"` // of the whole line
}

// NewFirst describes a parsed line.
func NewFirst(line *Line) *First {
	return &First{Stamp: line.Record.Stamp, Received: line.Record.Received, Offset: line.Offset, Digest: xxh3.Hash(line.Text)}
}

// Size is the length of the source's text.
func (s *Source) Size() int64 { return s.Chunks[len(s.Chunks)-1].To }

// Ended returns the chunks whose lines are complete: all but a Tail.
func (s *Source) Ended() []Chunk {
	if last := len(s.Chunks) - 1; s.Chunks[last].Tail {
		return s.Chunks[:last]
	}
	return s.Chunks
}

// EndedSize is the length of the text before the tail.
func (s *Source) EndedSize() int64 {
	ended := s.Ended()
	return ended[len(ended)-1].To
}

// HasLines reports whether the source has lines in the tables.
func (s *Source) HasLines() bool { return s.Live && s.First != nil }

// From returns the source without its lines before a day. Its digests stay, so that its file is still recognized.
func (s *Source) From(horizon model.Day) *Source {
	kept := *s
	kept.Chunks = slices.Clone(s.Chunks)
	for i := range kept.Chunks {
		chunk := &kept.Chunks[i]
		for len(chunk.Days) > 0 && chunk.Days[0].Day < horizon {
			chunk.Days = chunk.Days[1:]
		}
		if len(chunk.Days) == 0 && chunk.hasUnforgotten() {
			chunk.Rejects = ""
		}
	}
	if kept.First != nil && TotalOf(kept.Chunks).Lines == 0 && CountsOf(kept.Chunks).hasUnforgotten() {
		kept.Live = false
		kept.First = nil
	}
	return &kept
}

// CountsOf adds up the counts of chunks.
func CountsOf(chunks []Chunk) (sum Counts) {
	for i := range chunks {
		sum.Add(chunks[i].Counts)
	}
	return sum
}

// StatsByDay sums up the source's stored lines.
func (s *Source) StatsByDay() StatsByDay {
	stats := StatsByDay{}
	stats.AddChunks(s.Chunks)
	return stats
}

// A Place is where a line is.
type Place struct {
	Source string `json:"source"`
	Line   int64  `json:"line,omitempty"`
	Offset int64  `json:"offset"`
}

func (p Place) String() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s line %d", p.Source, p.Line)
	}
	return fmt.Sprintf("%s at byte %d", p.Source, p.Offset)
}
