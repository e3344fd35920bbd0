package coordinator

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/erasure"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// An eraser takes some people out of an attempt's stored state. The later phases then redo what was made from that.
type eraser struct {
	attempt *attempt
	execute func(ctx context.Context, phase string, tasks []worker.Task, take func(task int, result *worker.Result)) error
	now     time.Time
	list    model.ForgottenList
	receipt *ErasureReceipt

	found map[string]int64 // by the hash of an entry of the list: the time of the latest line that matched it

	// The tasks of the erase phase, and the function that handles the result of each.
	tasks    []worker.Task
	onResult []func(*worker.Result)
}

func newEraser(a *attempt) *eraser {
	e := &eraser{attempt: a, found: map[string]int64{}, now: time.Now()}
	e.list.Salt = cmp.Or(a.manifest.Salt, rand.Text())
	e.list.Entries = erasure.Merge(e.entriesOfPeople(math.MaxInt64)...) // all that is stored goes, whatever its date
	e.receipt = &ErasureReceipt{
		Warehouse: a.store.URL(""), At: e.now.UTC().Truncate(time.Second), People: len(a.forgetPeople),
		NotFound: []int{}, Days: []model.Day{}, PublishedDays: []model.Day{},
	}
	return e
}

func (e *eraser) run(ctx context.Context) error {
	if err := e.findDevices(ctx); err != nil {
		return err
	}
	days, err := e.searchDays(ctx)
	if err != nil {
		return err
	}
	lines := &erasedLines{days: days, stats: map[int64][]source.DayStats{}, counts: map[int64]int64{}, lostLines: map[model.Day]bool{}}
	e.planLines(lines)
	e.planRejects()
	e.planSightings()
	err = e.execute(ctx, phaseErase, e.tasks, func(i int, result *worker.Result) {
		for hash, latest := range result.Erased.Found {
			e.found[hash] = max(e.found[hash], latest)
		}
		e.onResult[i](result)
	})
	if err != nil {
		return err
	}
	e.receipt.Days = append(e.receipt.Days, slices.Sorted(maps.Keys(lines.lostLines))...)
	e.receipt.NotFound = e.notFound()
	// This needs the days as they were, since an erased line may have been part of a neighbour's visit.
	e.attempt.markChanged(e.receipt.Days)
	lines.updateChunks(e.attempt.manifest)
	e.clearLeftOut()
	// The pruned sightings may keep a page only because an erased line had it, and its text may identify the person.
	if pruned := e.attempt.manifest.Day(publish.NoDay).Sightings[warehouse.PrunedSightings]; pruned != nil && len(e.receipt.Days) > 0 {
		pruned.HasSpareKeys = true
	}
	return nil
}

// findDevices adds to the list the periods in which devices were stitched to the people.
func (e *eraser) findDevices(ctx context.Context) error {
	var tasks []worker.Task
	m := e.attempt.manifest
	for _, d := range m.SortedDays() {
		if len(d.Stitched.Segments) == 0 {
			continue
		}
		task := &worker.ForgetTask{Stitched: segment.Inputs(d.Stitched.Segments)}
		for _, neighbour := range []*warehouse.Day{m.Days[d.Day-1], m.Days[d.Day+1]} {
			if neighbour != nil {
				task.Nearby = append(task.Nearby, segment.Inputs(neighbour.Stitched.Segments)...)
			}
		}
		tasks = append(tasks, worker.Task{Cost: int64(len(task.Stitched)), Forget: task})
	}
	var devices []model.Forgotten
	err := e.execute(ctx, phaseDevices, tasks, func(_ int, result *worker.Result) {
		devices = append(devices, result.Erased.Devices...)
	})
	devices = erasure.Merge(devices)
	e.receipt.Devices = len(devices)
	e.list.Entries = erasure.Merge(e.list.Entries, devices)
	return err
}

// searchDays returns the days on which the people have stored lines.
func (e *eraser) searchDays(ctx context.Context) (map[model.Day]bool, error) {
	var tasks []worker.Task
	for _, d := range e.attempt.manifest.SortedDays() {
		for _, task := range plan.ReshardTasks(d.StoredLines()) {
			tasks = append(tasks, worker.Task{Cost: task.Cost, Forget: &worker.ForgetTask{Search: task.Reshard.Inputs}})
		}
	}
	days := map[model.Day]bool{}
	err := e.execute(ctx, phaseSearch, tasks, func(i int, result *worker.Result) {
		if result.Erased.Any {
			days[tasks[i].Forget.Search[0].Day] = true
		}
	})
	return days, err
}

// add plans a task of the erase phase.
func (e *eraser) add(cost int64, task worker.ForgetTask, take func(*worker.Result)) {
	task.DryRun = e.receipt.DryRun
	e.tasks = append(e.tasks, worker.Task{Cost: cost, Forget: &task})
	e.onResult = append(e.onResult, take)
}

// erasedLines is what rewriting the stored lines of some days has done to their chunks.
type erasedLines struct {
	days      map[model.Day]bool
	lostLines map[model.Day]bool          // the days that lose lines of live chunks, and not just hidden ones
	stats     map[int64][]source.DayStats // of the lines that are left on those days, by chunk
	counts    map[int64]int64             // of the erased lines, by chunk
}

func (e *eraser) planLines(lines *erasedLines) {
	for _, day := range slices.Sorted(maps.Keys(lines.days)) {
		d := e.attempt.manifest.Day(day)
		for _, segments := range []*[]model.Segment{&d.Segments, &d.Repeats.Segments} {
			areRepeats := segments != &d.Segments
			take := func(result *worker.Result) {
				*segments = append(*segments, result.Segments...)
				erased := lines.add(day, result)
				if areRepeats {
					d.Repeats.Lines -= erased
				} else {
					e.receipt.Lines += erased
				}
			}
			for _, task := range plan.ReshardTasks(*segments) {
				e.add(task.Cost, worker.ForgetTask{Lines: task.Reshard.Inputs}, take)
			}
			*segments = nil
		}
	}
}

// add takes in the result of a task, and returns how many lines it has erased.
func (l *erasedLines) add(day model.Day, result *worker.Result) (erased int64) {
	for id, stats := range result.Days {
		l.stats[id] = append(l.stats[id], stats...)
	}
	for id, n := range result.Erased.Lines {
		l.counts[id] += n
		l.lostLines[day] = true
		erased += n
	}
	return erased
}

func (l *erasedLines) updateChunks(m *warehouse.Manifest) {
	for _, chunk := range m.CopiesOfLiveChunks() {
		chunk.Forgotten += l.counts[chunk.ID]
		chunk.Days = slices.DeleteFunc(slices.Clone(chunk.Days), func(stats source.DayStats) bool { return l.days[stats.Day] })
		for _, stats := range l.stats[chunk.ID] {
			source.AddDayStats(&chunk.Days, &stats)
		}
	}
}

func (e *eraser) planRejects() {
	chunksByKey := chunksByRejects(e.attempt.manifest)
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(chunksByKey)), rejectFilesPerTask) {
		e.add(int64(len(keys)), worker.ForgetTask{Rejects: keys}, func(result *worker.Result) {
			for key, erased := range result.Erased.Rejects {
				e.receipt.RejectedLines += erased
				for _, chunk := range chunksByKey[key] {
					chunk.Rejects = result.Redacted[key].Key
					chunk.RejectsCRC32C = result.Redacted[key].CRC32C
					chunk.Rejected -= erased
					chunk.Skipped += erased
				}
			}
		})
	}
}

// planSightings erases the people from the sightings of pruned days, which can't be made again from stored lines.
func (e *eraser) planSightings() {
	m := e.attempt.manifest
	records := []*warehouse.Sightings{m.Day(publish.NoDay).Sightings[warehouse.PrunedSightings]}
	for _, d := range m.PrunedDays() {
		records = slices.AppendSeq(records, maps.Values(d.Sightings))
	}
	for _, record := range records {
		if record == nil {
			continue
		}
		for _, old := range record.Segments {
			e.add(old.Entries, worker.ForgetTask{Sightings: segment.Inputs([]model.Segment{old})}, func(result *worker.Result) {
				if !result.Erased.Any {
					return
				}
				record.Segments = slices.DeleteFunc(record.Segments, func(s model.Segment) bool { return s.Key == old.Key })
				record.Segments = append(record.Segments, result.Sightings...)
				e.attempt.prunedSightingsChanged = true
				m.Day(publish.NoDay).SetSightings(warehouse.CheckpointSightings, nil)
			})
		}
	}
}

// clearLeftOut erases the reasons of left-out files that mention one of the people.
func (e *eraser) clearLeftOut() {
	matcher := erasure.NewMatcher(&e.list)
	files := e.attempt.manifest.LeftOut
	for i := range files {
		if matcher.Text([]byte(files[i].Reason)) {
			files[i].Reason = "its reason has been erased; the next run that lists it tries it again"
		}
	}
}

// entriesOfPeople returns the entries of each person.
func (e *eraser) entriesOfPeople(until int64) [][]model.Forgotten {
	hasher := erasure.NewHasher(e.list.Salt)
	entries := make([][]model.Forgotten, len(e.attempt.forgetPeople))
	for i, person := range e.attempt.forgetPeople {
		entries[i] = person.Entries(hasher, e.attempt.rules, until)
	}
	return entries
}

// entriesToRecord returns what the manifest keeps of the request. Each entry covers the
// time up to now or, if a clock was ahead, up to the latest line that was erased.
func (e *eraser) entriesToRecord() []model.Forgotten {
	entries := slices.Clone(e.list.Entries)
	for i := range entries {
		entry := &entries[i]
		until := max(e.now.UnixNano(), e.found[entry.Hash])
		entry.IDUntil = min(entry.IDUntil, until)
		entry.AddrUntil = min(entry.AddrUntil, until)
	}
	return entries
}

// notFound returns the value of ErasureReceipt.NotFound.
func (e *eraser) notFound() []int {
	known := maps.Clone(e.found)
	for _, entry := range e.attempt.manifest.Forgotten {
		known[entry.Hash] = 0
	}
	isKnown := func(entry model.Forgotten) bool {
		_, found := known[entry.Hash]
		return found
	}
	numbers := []int{}
	for i, entries := range e.entriesOfPeople(0) {
		if !slices.ContainsFunc(entries, isKnown) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}
