package coordinator

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// A run learns of a damaged segment when a task fails to read it. It then starts another
// attempt, which records the damage in the manifest and leaves that day as it was published.
// A rebuild reads the logs that the segment came from again, and their lines take its place.

// knownDamage is what a run's failed attempts have found out.
type knownDamage struct {
	segments faultsByKey
	// neededDays are the damaged days whose lines a neighbouring day turned out to need.
	neededDays map[model.Day]bool
	// inDerivedState says that sightings or the results of stitching are damaged.
	inDerivedState bool
}

// restoreRoot lets a rebuild start from the copy of a manifest whose root is damaged or missing.
func (r *run) restoreRoot(ctx context.Context) error {
	if !r.Rebuild {
		return nil
	}
	restored, err := warehouse.RestoreRoot(ctx, r.store)
	if restored {
		r.env.Log.Warn("manifest.json was damaged or missing, and has been restored from its copy")
	}
	return err
}

// recordDamage looks for damage behind an attempt's failure, and records it for the next attempt
// to work around. It returns true only for damage that is new to the run, so the attempts come to an end.
func (a *attempt) recordDamage(ctx context.Context, failure error) bool {
	if !model.IsRefusal(failure) {
		return false
	}
	m, err := a.warehouse.Manifest(ctx)
	if err != nil {
		return false
	}
	// The error of a worker in another process arrives as text.
	isNamed := func(s model.Segment) bool { return strings.Contains(failure.Error(), a.store.URL(s.Key)) }
	for _, d := range m.SortedDays() {
		segments := d.StoredLines()
		if i := slices.IndexFunc(segments, isNamed); i >= 0 {
			return a.recordDamagedSegment(ctx, m, d, segments[i].Key)
		}
	}
	if a.damage.inDerivedState || !slices.ContainsFunc(m.StateSegments(), isNamed) {
		return false
	}
	a.env.Log.Warn("recomputing every day from the stored lines", "because", failure)
	a.damage.inDerivedState = true
	return true
}

func (a *attempt) recordDamagedSegment(ctx context.Context, m *warehouse.Manifest, d *warehouse.Day, key string) bool {
	if a.damage.segments[key] != "" {
		isNew := !a.damage.neededDays[d.Day]
		a.damage.neededDays[d.Day] = true
		return isNew
	}
	suspects := d.StoredLines()
	if len(a.damage.segments) > 0 { // the damage is widespread, so find all of it at once
		suspects = m.StateSegments()
	}
	found, err := checkSegments(ctx, a.env, a.store, suspects)
	maps.Copy(a.damage.segments, found)
	return err == nil && found[key] != ""
}

// recheckDamage checks the segments that earlier runs recorded as damaged, since they may have been restored.
func (r *run) recheckDamage(ctx context.Context, m *warehouse.Manifest) (err error) {
	var recorded []model.Segment
	for _, d := range m.Days {
		recorded = append(recorded, d.DamagedSegments()...)
	}
	r.damage = knownDamage{neededDays: map[model.Day]bool{}}
	r.damage.segments, err = checkSegments(ctx, r.env, r.store, recorded)
	return err
}

// setDamageAside takes the damaged segments out of the manifest, so that the next phases
// don't read them. In a rebuild, it also has their logs read again.
func (a *attempt) setDamageAside(ctx context.Context) error {
	a.setAside = a.takeDamagedSegments()
	if !a.Rebuild {
		return nil
	}
	damagedRejects, err := checkRejects(ctx, a.store, a.manifest)
	if err != nil {
		return err
	}
	ids := chunkIDsIn(a.setAside)
	isDamaged := func(chunk source.Chunk) bool { return ids[chunk.ID] || damagedRejects[chunk.Rejects] != "" }
	a.toRepair = map[int64]bool{}
	for _, s := range a.manifest.LiveSources() {
		if slices.ContainsFunc(s.Chunks, isDamaged) {
			a.toRepair[s.ID] = true
		}
	}
	return nil
}

func (a *attempt) takeDamagedSegments() (damaged []model.Segment) {
	isDamaged := func(s model.Segment) bool { return a.damage.segments[s.Key] != "" }
	for _, d := range a.manifest.SortedDays() {
		var keys []string
		for _, s := range d.StoredLines() {
			if isDamaged(s) {
				damaged = append(damaged, s)
				keys = append(keys, s.Key)
			}
		}
		if len(keys) < len(d.Damaged) {
			d.Outdated = true // a restored segment has to be searched for overlaps again
		}
		if !slices.Equal(keys, d.Damaged) {
			a.needsCommit = true
		}
		d.Segments = slices.DeleteFunc(d.Segments, isDamaged)
		d.Repeats.Segments = slices.DeleteFunc(d.Repeats.Segments, isDamaged)
		d.Damaged = nil
	}
	return damaged
}

// putDamageBack returns to the manifest, marked as damaged, the segments whose lines no log has replaced.
func (a *attempt) putDamageBack(context.Context) error {
	live := map[int64]int64{} // any other chunk's id becomes model.Dropped
	for _, s := range sourcesIn(a.manifest, a.setAside) {
		for _, chunk := range s.Chunks {
			live[chunk.ID] = chunk.ID
		}
	}
	unrepaired := model.MapChunkIDs(a.setAside, func(id int64) int64 { return live[id] })
	if len(unrepaired) > 0 && (a.changesSettings || a.manifest.NeedsMigration()) {
		fault := a.damage.segments[unrepaired[0].Key]
		return model.RefuseList(fault+", so the new rules or settings can't be applied to its lines: restore it, "+
			"or run with --rebuild and give these logs with --input", logsIn(a.manifest, unrepaired))
	}
	for _, s := range unrepaired {
		d := a.manifest.Day(s.Day)
		d.Segments = append(d.Segments, s)
		d.Damaged = append(d.Damaged, s.Key)
	}
	a.resumeOutdatedDays()
	return nil
}

// resumeOutdatedDays has the outdated days computed again, once the damage near them is gone.
func (a *attempt) resumeOutdatedDays() {
	var resumed []model.Day
	for day, d := range a.manifest.Days {
		if d.Outdated && !a.isNearDamage(day) {
			resumed = append(resumed, day)
			d.Outdated = false
			a.needsCommit = true
		}
	}
	a.markChanged(resumed)
}

// isNearDamage reports whether a day, or one that its visits can reach, is damaged.
func (a *attempt) isNearDamage(day model.Day) bool {
	for near := day - 1; near <= day+2; near++ {
		if d := a.manifest.Days[near]; d != nil && len(d.Damaged) > 0 {
			return true
		}
	}
	return false
}

// markOutdated marks those of the stale days that damage keeps from being computed.
func (a *attempt) markOutdated(stale []model.Day) {
	needsDamagedDay := plan.DaysThatRead(a.manifest, a.damage.neededDays, a.Settings.VisitGap)
	for _, day := range stale {
		d := a.manifest.Day(day)
		if !d.Outdated && (len(d.Damaged) > 0 || needsDamagedDay[day]) {
			d.Outdated = true
			a.needsCommit = true
		}
	}
}

func chunkIDsIn(segments []model.Segment) map[int64]bool {
	ids := map[int64]bool{}
	for _, s := range segments {
		for _, id := range s.ChunkIDs {
			ids[id] = true
		}
	}
	return ids
}

// sourcesIn returns the live sources that have lines in some segments.
func sourcesIn(m *warehouse.Manifest, segments []model.Segment) []*source.Source {
	if len(segments) == 0 {
		return nil
	}
	ids := chunkIDsIn(segments)
	return slices.DeleteFunc(m.LiveSources(), func(s *source.Source) bool {
		return !slices.ContainsFunc(s.Chunks, func(chunk source.Chunk) bool { return ids[chunk.ID] })
	})
}

// logsIn returns the names of the live sources that have lines in some segments.
func logsIn(m *warehouse.Manifest, segments []model.Segment) (names []string) {
	for _, s := range sourcesIn(m, segments) {
		names = append(names, s.Name)
	}
	return names
}

// A DamagedDay is a day whose tables runs leave as they are, until it is repaired.
type DamagedDay struct {
	Day    model.Day `json:"day"`
	Reason string    `json:"reason"`
	// Logs are those that a repair needs, under the names that they were read from.
	Logs []string `json:"logs,omitempty"`
}

func damagedDays(m *warehouse.Manifest) []DamagedDay {
	days := []DamagedDay{}
	for _, d := range m.SortedDays() {
		damaged := d.DamagedSegments()
		switch {
		case len(damaged) > 0:
			days = append(days, DamagedDay{Day: d.Day, Reason: damaged[0].Key + " is damaged or missing", Logs: logsIn(m, damaged)})
		case d.Outdated && d.Day >= m.Pruned:
			days = append(days, DamagedDay{Day: d.Day, Reason: "its visits need the lines of a damaged day"})
		}
	}
	return days
}
