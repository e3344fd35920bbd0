// Package overlap finds the lines that one day's files repeat from each other.
//
// Two files overlap if, in the period that both cover, nine in ten of the page views and events
// of one are also in the other; or if they have exactly the same lines. Page views are judged
// by the default rules, so two servers that log the same health checks do not overlap. If one
// file has no page view in that period, the other requests of browsers and crawlers decide instead.
// A line that overlapping files share counts as often as in the file that has it most often.
// Its other occurrences are repeats, and are kept in segments of their own.
//
// The work has three steps, and most days need only the first:
//
//  1. screen reads the page views, or a sample if that is enough, and finds the pairs of files that may overlap.
//  2. compare reads all lines of those files, decides which pairs do, and marks the repeats.
//  3. rewrite moves lines between the segments that count and those of the repeats.
package overlap

import (
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A Task finds the repeats of one day, whatever earlier tasks have found.
type Task struct {
	Day model.Day `json:"day"`
	// Files are those that may overlap another. Of equal lines, the one in the earlier file counts.
	Files []File `json:"files"`
	// Counted and Repeats are the day's segments, as the last such task left them and runs have added to them.
	Counted []model.Segment `json:"counted"`
	Repeats []model.Segment `json:"repeats,omitempty"`
	// Chunks with a higher id than LastOldID have been read by this run.
	LastOldID int64 `json:"last_old_id"`
	// MixedReaders says that the files were parsed by different releases: see Identifier.
	MixedReaders bool `json:"mixed_readers,omitempty"`
}

// A File is the lines that a source has on the task's day.
type File struct {
	source.Period
	Chunks []int64 `json:"chunks"`
	// SameLines, unless it is zero, is equal for the files that have exactly the same lines.
	SameLines uint64 `json:"same_lines,omitempty"`
}

// A Result says how to change the day's segments.
type Result struct {
	// Replaced are the keys of the segments whose lines are now in Counted and Repeats.
	Replaced []string        `json:"replaced,omitempty"`
	Counted  []model.Segment `json:"counted,omitempty"`
	Repeats  []model.Segment `json:"repeats,omitempty"`
	// Lines counts all the day's repeats.
	Lines int64 `json:"lines,omitempty"`

	// Skipped counts, by verdict, the lines read by this run that have added nothing.
	Skipped [rules.Verdicts]int64 `json:"skipped,omitzero"`
	// Shared says which files those lines are in.
	Shared []Shared `json:"shared,omitempty"`
}

// Shared is the number of lines that a file repeats from an earlier one. Both are indexes of Task.Files.
type Shared struct {
	Earlier int   `json:"earlier"`
	Later   int   `json:"later"`
	Lines   int64 `json:"lines"`
}

// An Environment is what a task runs with.
type Environment struct {
	Store    store.Store
	Memory   int
	Settings *settings.Settings // those that the lines are stored under
	NewKey   func(model.Day) string
}

// A finder is one run of a Task.
type finder struct {
	*Task
	Environment
	reader     *segment.Reader
	fileOf     map[int64]int // by chunk id
	classifier *classifier
}

// Run carries out a task.
func (t *Task) Run(ctx context.Context, env Environment) (*Result, error) {
	classifier, err := newClassifier(env.Settings)
	if err != nil {
		return nil, err
	}
	f := &finder{Task: t, Environment: env, reader: segment.NewReader(env.Store, env.Memory/4), fileOf: map[int64]int{}, classifier: classifier}
	for i, file := range t.Files {
		for _, id := range file.Chunks {
			f.fileOf[id] = i
		}
	}
	candidates, err := f.screen(ctx)
	if err != nil {
		return nil, err
	}
	candidates = append(candidates, f.filesWithSameLines()...)
	if len(candidates) == 0 && len(t.Repeats) == 0 {
		return &Result{}, nil
	}
	c := newComparison(f, candidates)
	if err := c.run(ctx); err != nil {
		return nil, err
	}
	return &c.result, c.rewrite(ctx)
}

// A LineID is equal for lines whose parsed fields are, however they were written.
// Only lines that are stored under the same settings can be compared.
type LineID [16]byte

// Hash is for a shuffle.Sorter.
func (id *LineID) Hash() uint64 { return binary.BigEndian.Uint64(id[:]) }

// An Identifier computes the ids of stored lines. The zero value is ready to use.
type Identifier struct {
	// MixedReaders restricts ids to the fields that every release has stored alike. Otherwise a line
	// would differ from itself, since a newer reader finds more in it, such as its properties.
	MixedReaders bool

	fields, body []byte
	record       model.Record
}

// ID returns the id of a line that has been read with its payload.
func (x *Identifier) ID(e *segment.Entry) LineID {
	b := binary.LittleEndian.AppendUint64(x.fields[:0], uint64(e.Time))
	agent := e.Shared
	if x.MixedReaders {
		agent = nil // release 0.1 left some encoded
	}
	for _, text := range [...][]byte{e.Key, e.Subkey, agent, x.bodyOf(e), e.Payload} {
		b = binary.LittleEndian.AppendUint32(b, uint32(len(text)))
		b = append(b, text...)
	}
	x.fields = b
	return xxh3.Hash128(b).Bytes()
}

// bodyOf returns what is compared of a line's body. It is valid until the next call.
func (x *Identifier) bodyOf(e *segment.Entry) []byte {
	if !x.MixedReaders {
		return e.Body
	}
	r := &x.record
	e.ToRecord(r)
	common := model.Record{Kind: r.Kind, Status: r.Status, Bytes: r.Bytes, Method: r.Method, Request: r.Request, Event: r.Event}
	x.body = common.AppendBody(x.body[:0])
	return x.body
}
