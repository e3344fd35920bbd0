package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

const (
	// checkpointLag is how many days before the last day a new checkpoint ends, so that late lines
	// seldom invalidate it. A newer one is written once that would cover checkpointLag more days.
	checkpointLag = 7

	mergeCost = 400 // nanoseconds for each sighting
	// A merge task takes from minMergeEntries to maxMergeEntries sightings.
	minMergeEntries = 100_000
	maxMergeEntries = 50_000_000

	// NoChange is later than every day.
	NoChange = model.Day(math.MaxInt32)
)

// SightedInputs are the inputs for which each day stores sightings.
var SightedInputs = []tables.Input{tables.FromLines, tables.FromVisits}

// A Merge is the plan to merge a warehouse's sightings, and to write the tables that are made from them.
type Merge struct {
	Tables tables.Set
	Inputs []segment.Input
	Period tables.Period
	// Days are those whose partitioned tables are counted.
	Days []model.Day
	// Checkpoint is the last day of the checkpoint to write, or zero.
	Checkpoint        model.Day
	CheckpointVersion string
	// KeepsCheckpoint says that the stored checkpoint stays valid.
	KeepsCheckpoint bool
	// DropPruned says that the merge replaces the pruned days' sightings by what later days need of them.
	DropPruned bool
}

// checkpointVersion describes the sightings in a checkpoint for the chosen tables.
func checkpointVersion(chosen tables.Set) string {
	return chosen.SightingsVersion(tables.FromLines) + "+" + chosen.SightingsVersion(tables.FromVisits)
}

// NewMerge plans a run's merge, given the earliest day whose sightings have changed. It returns nil if all is up to date.
func NewMerge(m *warehouse.Manifest, chosen tables.Set, changed model.Day) *Merge {
	chosen = chosen.From(tables.FromSightings)
	days := DaysWithLines(m)
	// A day that is outdated by damage keeps its partitions as they are.
	countable := slices.DeleteFunc(slices.Clone(days), func(day model.Day) bool { return m.Day(day).Outdated })
	from := changed
	for _, day := range countable {
		if !areCurrent(m.Day(day), partitioned(chosen)) {
			from = min(from, day)
		}
	}
	dimensionsAreCurrent := len(days) == 0 || areCurrent(m.Day(publish.NoDay), unpartitioned(chosen))
	isUpToDate := from == NoChange && dimensionsAreCurrent
	if len(chosen) == 0 || isUpToDate {
		return nil
	}

	merge := newMerge(m, chosen, days)
	merge.Days = slices.DeleteFunc(countable, func(day model.Day) bool { return day < from })
	if len(merge.Days) > 0 {
		merge.Period.From = merge.Days[0]
		merge.Period.To = merge.Period.LastDate
	}
	start := m.Day(publish.NoDay).Sightings[warehouse.PrunedSightings]
	if checkpoint := validCheckpoint(m, chosen); checkpoint != nil && checkpoint.Through < from {
		start = checkpoint
		merge.KeepsCheckpoint = true
	}
	merge.Inputs = sightingsFrom(m, start)

	next := merge.Period.LastDate - checkpointLag
	newDays := 0
	for _, day := range days {
		if day <= next && (start == nil || day > start.Through) {
			newDays++
		}
	}
	if newDays >= checkpointLag {
		merge.Checkpoint = next
	}
	return merge
}

// NewPruneMerge plans the merge that follows a prune. It returns nil if there is nothing to drop.
// It also does if the remaining days have no sightings yet, because those decide which keys are kept.
func NewPruneMerge(m *warehouse.Manifest, chosen tables.Set) *Merge {
	chosen = chosen.From(tables.FromSightings)
	base := m.Day(publish.NoDay).Sightings[warehouse.PrunedSightings]
	isDue := base != nil && (base.Through < m.Pruned-1 || base.HasSpareKeys)
	var inputs []segment.Input
	if base != nil {
		inputs = segment.Inputs(base.Segments)
	}
	for _, d := range m.SortedDays() {
		if d.Day < m.Pruned && len(d.Sightings) > 0 {
			isDue = true
			inputs = append(inputs, sightingsOf(d)...)
		}
	}
	if !isDue || len(chosen) == 0 || !hasAllSightings(m, chosen) {
		return nil
	}

	merge := newMerge(m, chosen, DaysWithLines(m))
	merge.DropPruned = true
	// A checkpoint can stand in for its days in deciding which keys stay. It is rewritten without the other keys.
	start := &warehouse.Sightings{Through: m.Pruned - 1}
	if checkpoint := validCheckpoint(m, chosen); checkpoint != nil && checkpoint.Through >= m.Pruned {
		start = checkpoint
		merge.Checkpoint = checkpoint.Through
	}
	merge.Inputs = append(inputs, sightingsFrom(m, start)...)
	return merge
}

// FirstDays returns the sightings that give each visitor's first day. It reports false if the warehouse keeps none.
func FirstDays(m *warehouse.Manifest) (_ []segment.Input, isKept bool) {
	chosen, err := tables.Choose(m.Settings.Tables)
	if err != nil || !chosen.Sights(sightings.User) || !hasAllSightings(m, chosen) {
		return nil, false
	}
	base := m.Day(publish.NoDay).Sightings[warehouse.PrunedSightings]
	return sightingsFrom(m, cmp.Or(validCheckpoint(m, chosen), base)), true
}

func newMerge(m *warehouse.Manifest, chosen tables.Set, days []model.Day) *Merge {
	merge := &Merge{Tables: chosen, CheckpointVersion: checkpointVersion(chosen), Period: tables.Period{Pruned: m.Pruned}}
	if len(days) > 0 {
		merge.Period.FirstDate = days[0]
		merge.Period.LastDate = days[len(days)-1]
	}
	return merge
}

// Dimensions returns the unpartitioned tables that the merge writes.
func (m *Merge) Dimensions() tables.Set { return unpartitioned(m.Tables) }

// Daily returns the partitioned tables that the merge counts.
func (m *Merge) Daily() tables.Set { return partitioned(m.Tables) }

// Tasks cuts the merge into ranges of buckets. Its Inputs must be stored at inputsKey.
func (m *Merge) Tasks(o SizeOptions, inputsKey string) []worker.Task {
	var entries int64
	for _, in := range m.Inputs {
		entries += in.Entries
	}
	n := cmp.Or(o.Shards, int(taskCount(int64(o.Slots), entries, minMergeEntries, maxMergeEntries)))
	shards := splitShard(worker.Shard{}, n)
	entriesPerShard := entries / int64(len(shards))
	whole := worker.MergeTask{Tables: m.Tables.Names(), InputsKey: inputsKey, Period: m.Period, DropPruned: m.DropPruned}
	if len(m.Days) == 0 {
		whole.Tables = m.Dimensions().Names()
	}
	whole.Fragmented = m.Dimensions().Where(func(t *tables.Table) bool {
		fillsFile := t == tables.Users && entriesPerShard >= minFileLines
		return len(shards) > 1 && !fillsFile
	}).Names()
	if m.DropPruned {
		whole.Checkpoints = append(whole.Checkpoints, m.Period.Pruned-1)
	}
	if m.Checkpoint != 0 {
		whole.Checkpoints = append(whole.Checkpoints, m.Checkpoint)
	}
	var tasks []worker.Task
	for i, shard := range shards {
		task := whole
		task.First, task.End = shard.First, shard.End
		if i > 0 {
			task.Period.FirstDate, task.Period.LastDate = 0, 0 // only the first task writes the rows of dim_date
		}
		tasks = append(tasks, worker.Task{Cost: entriesPerShard * mergeCost, Merge: &task})
	}
	return tasks
}

// FinishTasks returns the tasks that write the counted partitions that have changed.
func (m *Merge) FinishTasks(changed Stale, partials []model.Segment) []worker.Task {
	const daysInATask = 32
	days := slices.DeleteFunc(slices.Clone(m.Days), func(day model.Day) bool { return len(changed[day]) == 0 })
	var tasks []worker.Task
	for some := range slices.Chunk(days, daysInATask) {
		task := &worker.FinishTask{Days: map[string][]model.Day{}, Partials: segment.Inputs(partials)}
		for _, day := range some {
			for _, t := range changed[day] {
				task.Days[t.Name] = append(task.Days[t.Name], day)
			}
		}
		tasks = append(tasks, worker.Task{Finish: task})
	}
	return tasks
}

// hasSightings reports whether a day stores the sightings that the chosen tables need from an input.
func hasSightings(d *warehouse.Day, chosen tables.Set, input tables.Input) bool {
	var version string
	if stored := d.Sightings[string(input)]; stored != nil {
		version = stored.Version
	}
	return version == chosen.SightingsVersion(input)
}

func hasAllSightings(m *warehouse.Manifest, chosen tables.Set) bool {
	for _, day := range DaysWithLines(m) {
		for _, input := range SightedInputs {
			if !hasSightings(m.Day(day), chosen, input) {
				return false
			}
		}
	}
	return true
}

func validCheckpoint(m *warehouse.Manifest, chosen tables.Set) *warehouse.Sightings {
	checkpoint := m.Day(publish.NoDay).Sightings[warehouse.CheckpointSightings]
	if checkpoint == nil || checkpoint.Version != checkpointVersion(chosen) {
		return nil
	}
	return checkpoint
}

// sightingsFrom returns a checkpoint, which may be nil, and the sightings of the days after it.
func sightingsFrom(m *warehouse.Manifest, checkpoint *warehouse.Sightings) []segment.Input {
	if checkpoint == nil {
		checkpoint = &warehouse.Sightings{}
	}
	inputs := segment.Inputs(checkpoint.Segments)
	for _, d := range m.SortedDays() {
		if d.Day > checkpoint.Through {
			inputs = append(inputs, sightingsOf(d)...)
		}
	}
	return inputs
}

func sightingsOf(d *warehouse.Day) []segment.Input {
	var inputs []segment.Input
	for _, name := range slices.Sorted(maps.Keys(d.Sightings)) {
		inputs = append(inputs, segment.Inputs(d.Sightings[name].Segments)...)
	}
	return inputs
}

// DaysWithLines returns, in order, the days that have lines and have not been pruned.
func DaysWithLines(m *warehouse.Manifest) []model.Day {
	var days []model.Day
	for day, stats := range m.StatsByDay() {
		if stats.Lines > 0 && day >= m.Pruned && m.Days[day] != nil {
			days = append(days, day)
		}
	}
	slices.Sort(days)
	return days
}

func areCurrent(d *warehouse.Day, set tables.Set) bool {
	return !slices.ContainsFunc(set, func(t *tables.Table) bool { return !IsCurrent(d.Partitions[t.Name], t) })
}

func unpartitioned(set tables.Set) tables.Set {
	return set.Where(func(t *tables.Table) bool { return t.Unpartitioned })
}

func partitioned(set tables.Set) tables.Set {
	return set.Where(func(t *tables.Table) bool { return !t.Unpartitioned })
}
