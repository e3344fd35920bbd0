package worker

import (
	"context"
	"errors"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/erasure"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A ForgetTask is one step of erasing the people in TaskConfig.Forgotten. One of its lists is set.
type ForgetTask struct {
	// Stitched are the stitched lines of one day, in which it finds the people's devices.
	Stitched []segment.Input `json:"stitched,omitempty"`
	// Nearby go with Stitched, and are those of the days before and after. Where offsets from
	// UTC are mixed, another user's line from one of those days can lie between two of theirs.
	Nearby []segment.Input `json:"nearby,omitempty"`
	// Search are stored lines, which it reads up to the first of theirs.
	Search []segment.Input `json:"search,omitempty"`

	// It copies these without what is theirs.
	Lines     []segment.Input `json:"lines,omitempty"`
	Rejects   []string        `json:"rejects,omitempty"`   // the keys of files; only those that need it are copied
	Sightings []segment.Input `json:"sightings,omitempty"` // one segment, if it needs it
	// DryRun has it count, and copy nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// Erased is what a task has found of forgotten people.
type Erased struct {
	Any     bool              `json:"any,omitempty"`     // in a search, or among sightings
	Lines   map[int64]int64   `json:"lines,omitempty"`   // by chunk
	Rejects map[string]int64  `json:"rejects,omitempty"` // by the key of their file
	Devices []model.Forgotten `json:"devices,omitempty"`
	Found   map[string]int64  `json:"found,omitempty"` // see erasure.Matcher
}

func (e *Erased) countLine(chunkID int64) {
	if e.Lines == nil {
		e.Lines = map[int64]int64{}
	}
	e.Lines[chunkID]++
}

func (a *attempt) forget(task *ForgetTask) error {
	matcher := erasure.NewMatcher(a.Forgotten)
	a.result.Erased.Found = matcher.Found
	switch {
	case len(task.Stitched) > 0:
		return a.findDevices(task, matcher)
	case len(task.Search) > 0:
		return a.searchLines(task.Search, matcher)
	case len(task.Lines) > 0:
		return a.eraseLines(task, matcher)
	case len(task.Sightings) > 0:
		return a.eraseSightings(task, matcher)
	default:
		return a.eraseRejects(task, matcher)
	}
}

func (a *attempt) findDevices(task *ForgetTask, matcher *erasure.Matcher) error {
	reader := segment.NewReader(a.store, a.memory/4)
	scan := func(stitched []segment.Input, visit func(*model.Record)) error {
		var r model.Record
		return reader.Scan(a.ctx, stitched, segment.Query{End: segment.Buckets}, func(e *segment.Entry) {
			if !e.IsTombstone() {
				e.ToRecord(&r)
				visit(&r)
			}
		})
	}
	finder := erasure.NewPeriodFinder(matcher)
	if err := scan(task.Stitched, finder.AddTheirs); err != nil || finder.IsEmpty() {
		return err
	}
	if err := scan(slices.Concat(task.Stitched, task.Nearby), finder.AddOthers); err != nil {
		return err
	}
	a.result.Erased.Devices = finder.Entries(a.Settings.VisitGap)
	return nil
}

func (a *attempt) searchLines(inputs []segment.Input, matcher *erasure.Matcher) error {
	ctx, stop := context.WithCancel(a.ctx)
	defer stop()
	erased := &a.result.Erased
	var r model.Record
	err := segment.NewReader(a.store, a.memory/4).Scan(ctx, withHiddenLines(inputs), segment.Query{End: segment.AllBuckets}, func(e *segment.Entry) {
		if erased.Any {
			return
		}
		e.ToRecord(&r)
		if matcher.Line(&r) {
			erased.Any = true
			stop()
		}
	})
	if erased.Any {
		return nil
	}
	return err
}

// withHiddenLines returns inputs that also yield the lines of dropped chunks, which are still in the files.
func withHiddenLines(inputs []segment.Input) []segment.Input {
	const anyChunk = 1
	inputs = slices.Clone(inputs)
	for i := range inputs {
		inputs[i].ChunkIDs = slices.Repeat([]int64{anyChunk}, len(inputs[i].ChunkIDs))
	}
	return inputs
}

// eraseLines is a reshard that applies no rules, since the settings are those that the lines were stored with.
func (a *attempt) eraseLines(task *ForgetTask, matcher *erasure.Matcher) error {
	return a.rewriteLines(task.Lines, segment.Everything, func(e *segment.Entry, r *model.Record) (keep bool) {
		if matcher.Line(r) {
			a.result.Erased.countLine(e.ChunkID)
			return false
		}
		return !task.DryRun
	})
}

func (a *attempt) eraseSightings(task *ForgetTask, matcher *erasure.Matcher) error {
	isTheirs := func(e *segment.Entry) bool {
		return sightings.Kind(e.Subkey[0]) == sightings.User && matcher.Visitor(e.Key)
	}
	err := segment.NewReader(a.store, a.memory/4).Scan(a.ctx, task.Sightings, segment.Everything, func(e *segment.Entry) {
		if isTheirs(e) {
			a.result.Erased.Any = true
		}
	})
	if err != nil || !a.result.Erased.Any || task.DryRun {
		return err
	}
	return a.rewriteSightings(task.Sightings, task.Sightings[0].Day, func(e *segment.Entry) bool { return !isTheirs(e) })
}

func (a *attempt) eraseRejects(task *ForgetTask, matcher *erasure.Matcher) error {
	isTheirs := func(reject *Reject) bool {
		return matcher.Text([]byte(reject.Text)) || matcher.Text([]byte(reject.Reason))
	}
	counts := map[string]int64{}
	a.result.Erased.Rejects = counts
	a.result.Redacted = map[string]RejectsCopy{}
	for _, key := range task.Rejects {
		err := a.readRejects(key, func(reject *Reject) error {
			if isTheirs(reject) {
				counts[key]++
			}
			return nil
		})
		if err != nil && !errors.Is(err, store.ErrNotFound) { // someone may have deleted the file
			return err
		}
		if counts[key] == 0 || task.DryRun {
			continue
		}
		var chunk source.Chunk
		if err := a.rewriteRejects(key, &chunk, func(reject *Reject) bool { return !isTheirs(reject) }); err != nil {
			return err
		}
		a.result.Redacted[key] = RejectsCopy{Key: chunk.Rejects, CRC32C: chunk.RejectsCRC32C}
	}
	return nil
}
