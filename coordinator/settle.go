package coordinator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// minLinesForShare is the least that --max-rejected applies to.
const minLinesForShare = 100

// settle decides which lines count from now on. The live sources are those that
// no other begins with, which is the same in whatever order they have come.
func (p *attempt) settle(ctx context.Context, arrivals []*arrival, files []source.File) error {
	if len(arrivals) == 0 && !p.recomputeAll {
		return p.leaveOut(nil, len(files))
	}
	before := liveChunks(p.manifest)
	for _, a := range arrivals {
		if a.notes != nil && a.leftOut == "" {
			a.leftOut = p.tooManyRejects(a)
		}
	}
	covers, err := p.findCovers(ctx, arrivals)
	if err != nil {
		return err
	}
	replaced := p.judgeChanged(arrivals, files, covers)
	for _, a := range arrivals {
		if a.leftOut == "" {
			p.admit(a)
		}
	}
	for _, old := range replaced {
		p.retire(old, covers)
	}
	for short, longer := range covers {
		if slices.ContainsFunc(longer, func(s *source.Source) bool { return p.manifest.Sources[s.ID] == s }) {
			short.Live = false
		}
	}
	p.dropWhatDoesNotCount(before)
	if err := p.leaveOut(arrivals, len(files)); err != nil {
		return err
	}
	if err := p.checkFields(); err != nil {
		return err
	}
	return p.checkOffsets()
}

func (p *attempt) tooManyRejects(a *arrival) string {
	counts, first := source.CountsOf(a.source.Chunks), ""
	if len(a.notes.Rejects) > 0 {
		first = fmt.Sprintf(" (line %d: %s)", a.notes.Rejects[0].Line, a.notes.Rejects[0].Reason)
	}
	switch {
	case counts.Rejected > 0 && counts.Parsed == 0:
		return "none of its lines parses" + first + "; see clickmill preview, or pass over it with --exclude"
	case counts.Lines() >= minLinesForShare && float64(counts.Rejected)/float64(counts.Lines()) > p.MaxRejected:
		return fmt.Sprintf("%d of its %d lines are rejected%s, which is over --max-rejected", counts.Rejected, counts.Lines(), first)
	default:
		return ""
	}
}

func (p *attempt) admit(a *arrival) {
	if a.notes != nil {
		a.source.Live, p.manifest.Sources[a.source.ID] = true, a.source
		expire(a.source, p.manifest.Horizon())
	}
	p.manifest.Names[a.URL], p.needsCommit = warehouse.Name{URL: a.URL, Version: a.Version, Source: a.source.ID}, true
}

// retire takes a source's lines out. Files that counted as its copies, or as
// its beginnings, are forgotten, so that the next pass reads them in their own right.
func (p *attempt) retire(old *source.Source, covers covers) {
	if !old.Live || len(covers[old]) > 0 {
		return // the lines are another file's too
	}
	maps.DeleteFunc(p.manifest.Sources, func(_ int64, s *source.Source) bool {
		return s == old || !s.Live && s.First != nil && familyOf(s) == familyOf(old)
	})
	maps.DeleteFunc(p.manifest.Names, func(_ string, name warehouse.Name) bool {
		forgotten := p.manifest.Sources[name.Source] == nil
		p.needsAnother = p.needsAnother || forgotten && !p.isLast
		return forgotten
	})
}

func liveChunks(m *warehouse.Manifest) map[int64]*source.Chunk {
	chunks := map[int64]*source.Chunk{}
	for _, s := range m.Sources {
		for i := range s.Chunks {
			if s.Live {
				chunks[s.Chunks[i].ID] = &s.Chunks[i]
			}
		}
	}
	return chunks
}

// dropWhatDoesNotCount hides the entries of chunks that aren't live, and notes the days where lines have come or gone.
func (p *attempt) dropWhatDoesNotCount(before map[int64]*source.Chunk) {
	now := liveChunks(p.manifest)
	for _, pair := range [][2]map[int64]*source.Chunk{{before, now}, {now, before}} {
		for id, chunk := range pair[0] {
			if pair[1][id] == nil {
				p.changedLines.AddChunks([]source.Chunk{*chunk})
			}
		}
	}
	for day, d := range p.manifest.Days {
		d.Segments = model.MapChunkIDs(d.Segments, func(id int64) int64 {
			if now[id] == nil {
				return model.Dropped
			}
			return id
		})
		if len(d.Segments)+len(d.Partitions) == 0 {
			delete(p.manifest.Days, day)
		}
	}
	named := map[int64]bool{}
	for _, name := range p.manifest.Names {
		named[name.Source] = true
	}
	maps.DeleteFunc(p.manifest.Sources, func(id int64, s *source.Source) bool { return !s.Live && !named[id] })
}

// leaveOut records the files that could not be used, unless that is all of them.
func (p *attempt) leaveOut(arrivals []*arrival, files int) error {
	var leftOut []warehouse.LeftOut
	for _, a := range arrivals {
		if a.leftOut != "" {
			leftOut = append(leftOut, warehouse.LeftOut{URL: a.URL, Reason: a.leftOut})
		}
	}
	if len(leftOut) == files && files > 0 {
		var reasons []string
		for _, file := range leftOut {
			reasons = append(reasons, file.URL+": "+file.Reason)
		}
		return model.Refusef("every file was left out, so nothing is published:%s", firstFew(reasons))
	}
	if files > 0 && !slices.Equal(leftOut, p.manifest.LeftOut) {
		p.manifest.LeftOut, p.needsCommit = leftOut, true
	}
	return nil
}

// firstFew lists items on lines of their own.
func firstFew(items []string) string {
	const few = 10
	if len(items) > few {
		items = append(items[:few:few], fmt.Sprintf("and %d more", len(items)-few))
	}
	return "\n  " + strings.Join(items, "\n  ")
}

// checkOffsets refuses lines whose clocks are so far apart that "the day" has no one meaning.
func (p *attempt) checkOffsets() error {
	if p.Settings.Timezone != "" {
		return nil
	}
	var west, east struct {
		offset int32
		place  source.Place
	}
	for _, s := range p.manifest.LiveSources() {
		var lines int64
		for _, chunk := range s.Chunks {
			if len(chunk.Days) > 0 && (west.place.Line == 0 || chunk.West.Offset < west.offset) {
				west.offset, west.place = chunk.West.Offset, source.Place{Source: s.Name, Line: lines + chunk.West.Line}
			}
			if len(chunk.Days) > 0 && (east.place.Line == 0 || chunk.East.Offset > east.offset) {
				east.offset, east.place = chunk.East.Offset, source.Place{Source: s.Name, Line: lines + chunk.East.Line}
			}
			lines += chunk.Lines()
		}
	}
	if float64(east.offset-west.offset) <= model.MaxOffsetSpread.Seconds() {
		return nil
	}
	advice := "--timezone, such as --timezone UTC"
	if p.manifest.Settings != nil && !p.Rebuild {
		advice += ", and add --rebuild"
	}
	return model.Refusef("the logs' clocks are more than an hour apart, so their days are ambiguous: %s is at %s, and %s at %s. Choose the tables' clock with %s",
		west.place, offsetText(west.offset), east.place, offsetText(east.offset), advice)
}

func offsetText(seconds int32) string { return fmt.Sprintf("%+05d", seconds/3600*100+seconds%3600/60) }
