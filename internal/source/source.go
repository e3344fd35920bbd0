package source

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
)

// A Source is a content that has been read, whatever its names. It never
// changes: a file that grows is a new source, which shares the old one's chunks.
type Source struct {
	ID   int64  `json:"id"`
	Name string `json:"name"` // the URL that it was read from, for messages
	// Live sources are those whose lines are in the tables. Others are kept only
	// while a name holds them: a live source begins with all their lines.
	Live   bool     `json:"live,omitempty"`
	Head   Extent   `json:"head"`
	First  *First   `json:"first,omitempty"` // nil if no line parsed
	Extra  []string `json:"extra,omitempty"` // the fields that were kept for --uid
	Flags  string   `json:"flags,omitempty"` // the Digest of the Options that it was read with, or MixedFlags
	Chunks []Chunk  `json:"pieces"`
}

// MixedFlags are the Flags of a source whose chunks were read in different ways.
const MixedFlags = "mixed"

// An Extent is a stretch of a file's text.
type Extent struct {
	From   int64  `json:"from,omitempty"`
	To     int64  `json:"to"`
	Digest uint64 `json:"digest"`
}

// A Chunk is lines that were read together, and that count or don't together.
// Its ID is the label of their entries in the shards.
type Chunk struct {
	ID int64 `json:"id"`
	Extent
	// A tail is a last line with no line ending. If the file grows, it is withdrawn and read again.
	Tail bool `json:"tail,omitempty"`
	Counts
	Rejects       string     `json:"rejects,omitempty"`        // the key of the rejected lines
	RejectsCRC32C uint32     `json:"rejects_crc32c,omitempty"` // of that file; format 1 has none
	Days          []DayStats `json:"spans,omitempty"`
	// West and East are lines with the least and the greatest offset from UTC.
	West Zoned `json:"west,omitzero"`
	East Zoned `json:"east,omitzero"`
}

// Counts say what became of lines.
type Counts struct {
	Parsed   int64 `json:"parsed,omitempty"`
	Rejected int64 `json:"rejected,omitempty"`
	Skipped  int64 `json:"skipped,omitempty"`
}

// Lines is the number of all.
func (c Counts) Lines() int64 { return c.Parsed + c.Rejected + c.Skipped }

// Add counts more lines.
func (c *Counts) Add(more Counts) {
	c.Parsed, c.Rejected, c.Skipped = c.Parsed+more.Parsed, c.Rejected+more.Rejected, c.Skipped+more.Skipped
}

// A Zoned is a line with its offset from UTC, as logged.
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
	Start    []byte      `json:"-"`      // always empty
	Digest   uint64      `json:"digest"` // of the whole line
}

// NewFirst describes a parsed line.
func NewFirst(line *Line) *First {
	return &First{Stamp: line.Record.Stamp, Received: line.Record.Received, Offset: line.Offset, Digest: xxh3.Hash(line.Text)}
}

// Size is the length of the source's text.
func (s *Source) Size() int64 { return s.Chunks[len(s.Chunks)-1].To }

// Ended returns the chunks before the tail.
func (s *Source) Ended() []Chunk {
	if last := len(s.Chunks) - 1; s.Chunks[last].Tail {
		return s.Chunks[:last]
	}
	return s.Chunks
}

// CountsOf adds up the counts of chunks.
func CountsOf(chunks []Chunk) (sum Counts) {
	for i := range chunks {
		sum.Add(chunks[i].Counts)
	}
	return sum
}

// StatsByDay returns when the source's lines happened.
func (s *Source) StatsByDay() StatsByDay {
	spans := StatsByDay{}
	spans.AddChunks(s.Chunks)
	return spans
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
