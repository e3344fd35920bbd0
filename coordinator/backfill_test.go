//go:build integration

package coordinator_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/coordinator/kubernetes"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// The backfill of docs/kubernetes.md, on the chart's default pods.
const (
	objects, objectSize, backfillDays = 1_000_000, 10_000_000, 365
	pods, podCores, podMemory         = 100, 2, 1 << 30
)

// What genlog's lines measure: in bytes for each, and page views and rows for each hundred.
const (
	lineBytes, shardBytes, sortedBytes, lineTableBytes, viewBytes, smallRowBytes = 240, 62, 290, 590, 300, 100
	viewsPercent, smallRowsPercent, partialsPercent                              = 44, 45, 14
	// A day's sightings of visitors, pages and referers. Six in ten of their keys are new, and every task meets the same agents.
	sightingsPercent, newKeysPercent, agentsInATask = 14, 60, 6000
	sightingBytes, sortedSightingBytes              = 22, 76
)

// A task takes the longer of its time on a core, as measured, and its time on the network, as assumed.
const (
	shardSeconds, sessionizeSeconds, linesSeconds, packSeconds = 1e-6, 0.9e-6, 0.7e-6, 0.3e-6 // for a line, or a row
	mergeSeconds                                               = 0.4e-6                       // for a sighting
	readSeconds, readsAtOnce                                   = 0.02, 16
	coreBytesASecond                                           = 5e9 / 8 / podCores
)

// A ledger is a store that only lists and counts, and a cluster whose workers
// only say what they would have read and written. The coordinator is real.
type ledger struct {
	store.Store // what the coordinator must not need is left nil
	remote      *kubernetes.Executor

	mu         sync.Mutex
	tasks      map[string]*worker.Task // of this phase, by the key of the result
	keys       warehouse.Keys
	sightings  []segment.Input // of the days
	phases     []*phaseCount
	root       []byte
	peakMemory uint64
	committing sync.Once
}

type phaseCount struct {
	name                          string
	tasks, objects, reads, writes int64
	seconds                       float64
	mostReads, mostWrites         float64 // in a second, on one prefix
}

// A usage is the most that one task could take.
type usage struct {
	reads, writes  map[string]int64 // by prefix
	objects, bytes int64
	cpu            float64
}

func (l *ledger) count(objects, reads, writes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.phases[len(l.phases)-1]
	p.objects, p.reads, p.writes = p.objects+objects, p.reads+reads, p.writes+writes
}

func (l *ledger) begin(name string) *phaseCount {
	l.noteMemory()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.phases = append(l.phases, &phaseCount{name: name})
	return l.phases[len(l.phases)-1]
}

func (l *ledger) noteMemory() {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	l.peakMemory = max(l.peakMemory, stats.HeapAlloc-ballastSize)
}

func (*ledger) URL(key string) string { return "s3://lake/" + key }

func (l *ledger) List(_ context.Context, prefix string, visit func(store.Object) error) error {
	var keys []string
	if prefix == l.keys.Results() {
		l.mu.Lock()
		keys = slices.Collect(maps.Keys(l.tasks))
		l.mu.Unlock()
	}
	for i := 0; prefix == "logs/" && i < objects; i++ {
		_ = visit(store.Object{Key: fmt.Sprintf("logs/web/day-%03d/access-log-%07d", i*backfillDays/objects, i), Size: objectSize, Version: fmt.Sprintf("%032x", i)})
		if i%1000 == 0 {
			l.count(0, 0, 1) // a listing is priced as a write
		}
	}
	for _, key := range keys {
		_ = visit(store.Object{Key: key})
	}
	l.count(0, 0, int64(1+len(keys)/1000))
	return nil
}

func (l *ledger) Stat(context.Context, string) (store.Object, error) {
	l.count(0, 1, 0)
	return store.Object{}, store.ErrNotFound
}

func (l *ledger) Load(_ context.Context, key string) ([]byte, string, error) {
	l.count(0, 1, 0)
	if l.tasks[key] == nil {
		return nil, "", store.ErrNotFound
	}
	result := l.pretend(l.tasks[key], newUsage())
	if l.tasks[key].Merge == nil {
		l.mu.Lock()
		l.sightings = append(l.sightings, segment.Inputs(result.Sightings)...)
		l.mu.Unlock()
	}
	data, err := json.Marshal(result)
	return data, "1", err
}

func (l *ledger) Swap(_ context.Context, key string, data []byte, version string) (string, error) {
	l.count(0, 0, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if strings.Contains(key, "probe") {
		if version != string(l.root) {
			return "", store.ErrConflict
		}
		l.root = data
	}
	return string(data), nil
}

type discarded struct{}

func (discarded) Write(p []byte) (int, error)   { return len(p), nil }
func (discarded) Finish() (store.Staged, error) { return store.Staged{}, nil }
func (discarded) Abandon()                      {}

func (l *ledger) Create(_ context.Context, key string) (store.Writer, error) {
	if strings.Contains(key, "manifest/") {
		l.committing.Do(func() { l.begin("publish") })
	}
	l.count(1, 0, 1)
	return discarded{}, nil
}

func (l *ledger) CheckStaged(context.Context, store.Staged) error { l.count(0, 0, 1); return nil }

func (*ledger) DiscardAll(context.Context) error { return nil }

func (*ledger) UpdateFolder(context.Context, store.FolderUpdate) error { return errors.ErrUnsupported }

func (l *ledger) Publish(context.Context, store.Staged) error { l.count(0, 0, 1); return nil }

func (l *ledger) Delete(_ context.Context, keys ...string) error {
	l.count(0, 0, int64(len(keys)+999)/1000)
	return nil
}

// ledgerCluster runs a Job by making the results of its plan appear.
type ledgerCluster struct{ run func() }

func (*ledgerCluster) Cores() int                                  { return podCores }
func (*ledgerCluster) Delete(context.Context, string) error        { return nil }
func (c *ledgerCluster) Run(context.Context, kubernetes.Job) error { c.run(); return nil }

func (l *ledger) Slots() int { return l.remote.Slots() }

func (l *ledger) Execute(ctx context.Context, plan *worker.Plan, progress func(int)) error {
	phase := l.begin(plan.Phase)
	l.keys, l.tasks, phase.tasks = plan.Keys(), map[string]*worker.Task{}, int64(len(plan.Tasks))
	l.remote.Cluster = &ledgerCluster{func() {
		l.play(phase, plan)
		tasks := map[string]*worker.Task{}
		for i := range plan.Tasks {
			tasks[plan.ResultKey(&plan.Tasks[i])] = &plan.Tasks[i]
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.tasks = tasks
	}}
	defer l.noteMemory()
	return l.remote.Execute(ctx, plan, progress)
}

// play has each pod's cores take its tasks in turn, and adds up their requests second by second.
func (l *ledger) play(phase *phaseCount, plan *worker.Plan) {
	type moment struct {
		prefix string
		second int
	}
	reads, writes := map[moment]float64{}, map[moment]float64{}
	for _, share := range plan.Split(pods) {
		free := make([]float64, podCores)
		for i := range share.Tasks {
			u, core := newUsage(), slices.Index(free, slices.Min(free))
			l.pretend(&share.Tasks[i], u)
			start, took := free[core], max(u.cpu, float64(u.bytes)/coreBytesASecond, u.waiting(), 0.1)
			spread := func(requests map[string]int64, over map[moment]float64, most *float64) (sum int64) {
				for prefix, n := range requests {
					for second := math.Floor(start); second < start+took; second++ {
						at := moment{prefix, int(second)}
						over[at] += float64(n) * (min(second+1, start+took) - max(second, start)) / took
						*most = max(*most, over[at])
					}
					sum += n
				}
				return sum
			}
			l.count(u.objects, spread(u.reads, reads, &phase.mostReads), spread(u.writes, writes, &phase.mostWrites))
			free[core], phase.seconds = start+took, max(phase.seconds, start+took)
		}
	}
}

const partSize = 5 << 20

// newUsage begins with a task's looking for its result, and writing it.
func newUsage() *usage {
	work := path.Dir(warehouse.WorkPrefix)
	return &usage{reads: map[string]int64{work: 1}, writes: map[string]int64{work: 1}, objects: 1}
}

func (u *usage) upload(key string, size int64) []store.Part {
	u.writes[path.Dir(key)] += 3 + size/partSize
	u.objects, u.bytes = u.objects+1, u.bytes+size
	return slices.Repeat([]store.Part{{ETag: strings.Repeat("e", 32), CRC32C: "AAAAAA=="}}, int(1+size/partSize))
}

func (u *usage) read(key string, ranges, size int64) {
	u.reads[path.Dir(key)] += ranges + size/partSize
	u.bytes += size
}

// waiting is how long the task's reads take to be answered.
func (u *usage) waiting() (seconds float64) {
	for _, reads := range u.reads {
		seconds += float64(reads) * readSeconds / readsAtOnce
	}
	return seconds
}

// pretend returns a task's result.
func (l *ledger) pretend(task *worker.Task, u *usage) (r worker.Result) {
	file := func(table string, day model.Day, size int64) {
		key := l.keys.File(table, day, ".txt")
		staged := store.Staged{Key: key, Upload: strings.Repeat("u", 100), Parts: u.upload(key, size)}
		r.Files = append(r.Files, worker.File{File: warehouse.File{Staged: staged, Bytes: size}, Table: table, Day: day})
	}
	partial := func(day model.Day, entries int64, aggregates tables.Set) {
		s := model.Segment{Key: l.keys.Scratch(day), Day: day, Entries: entries, ChunkIDs: []int64{1}}
		u.upload(s.Key, entries*smallRowBytes)
		r.Partials = append(r.Partials, s)
		r.Totals = worker.Totals{}
		for _, t := range aggregates.Where((*tables.Table).IsAggregate) {
			r.Totals[t.Name] = make([]int64, t.Counters())
		}
	}
	fragment := func(table string, day model.Day, rows int64) {
		f := worker.Fragment{Table: table, Key: l.keys.Scratch(day), Size: rows * smallRowBytes, Rows: rows}
		u.upload(f.Key, f.Size)
		r.Fragments = append(r.Fragments, f)
	}
	_, memory := worker.Resources{Workers: podCores, Memory: podMemory}.Share(l)
	sight := func(day model.Day, entries int64) {
		for ; entries > 0; entries -= int64(memory) / 12 / sightingBytes {
			n := min(entries, int64(memory)/12/sightingBytes)
			s := model.Segment{Key: l.keys.Sightings(day), Day: day, Entries: n, Bucketed: n, BucketedBytes: n * sortedSightingBytes, ChunkIDs: []int64{1}}
			u.upload(s.Key, n*sightingBytes)
			r.Sightings = append(r.Sightings, s)
		}
	}
	switch {
	case task.Shard != nil:
		return l.pretendToShard(task.Shard, u)
	case task.Overlap != nil: // the files share seconds, and no lines
		for _, in := range task.Overlap.Counted {
			u.read(in.Key, 2, in.Bucketed*shardBytes)
		}
		u.cpu = float64(task.Cost) / 1e9
	case task.Sessionize != nil:
		s, lines := task.Sessionize, int64(0)
		batches, buckets := int64(s.Batches(l, memory/8)), int64(s.End-s.First)
		for _, in := range s.Own { // in each batch, the index and the buckets
			u.read(in.Key, 2*batches, in.Bucketed*shardBytes*buckets/256)
			lines += in.Entries * buckets / 256
		}
		for _, in := range slices.Concat(s.Before.Inputs, s.After.Inputs) { // and for the far lines, the index again
			u.read(in.Key, 3*batches, in.Bucketed*shardBytes*buckets/256)
		}
		u.cpu = float64(lines) * sessionizeSeconds
		file(tables.PageViews.Name, s.Day, lines*viewsPercent/100*viewBytes)
		for _, name := range []string{tables.Visits.Name, "dws_user_duration", "dws_user_page_duration"} {
			fragment(name, s.Day, lines*smallRowsPercent/300)
		}
		partial(s.Day, lines*partialsPercent/100, tables.Named(s.Tables...).From(tables.FromVisits))
		sight(s.Day, lines*sightingsPercent/100)
	case task.Lines != nil:
		for _, in := range task.Lines.Inputs {
			u.read(in.Key, 2, in.To-in.From)
		}
		lines := u.bytes / shardBytes
		u.cpu = float64(lines) * linesSeconds
		file(tables.Detail.Name, task.Lines.Day, lines*lineTableBytes*6/10)
		file(tables.Origin.Name, task.Lines.Day, lines*lineTableBytes*4/10)
		partial(task.Lines.Day, lines/200, tables.Named(task.Lines.Tables...).From(tables.FromLines))
		sight(task.Lines.Day, agentsInATask)
	case task.Merge != nil:
		m, entries := task.Merge, int64(0)
		shard := worker.Shard{First: m.First, End: m.End, Own: l.sightings}
		batches, buckets := int64(shard.Batches(l, memory/2/8*3)), int64(m.End-m.First)
		for _, in := range shard.Own {
			u.read(in.Key, 2*batches, in.Entries*sightingBytes*buckets/256)
			entries += in.Entries * buckets / 256
		}
		u.cpu = float64(entries) * mergeSeconds
		keys := entries * newKeysPercent / 100
		for _, through := range m.Checkpoints {
			sight(through, keys)
		}
		file(tables.Users.Name, publish.NoDay, keys*smallRowBytes)
		for _, name := range m.Fragmented {
			fragment(name, publish.NoDay, agentsInATask)
		}
		partial(publish.NoDay, backfillDays*backfillDays/2, nil)
	case task.Finish != nil:
		for name, days := range task.Finish.Days {
			for _, in := range task.Finish.Partials {
				u.read(in.Key, 2, in.Entries*smallRowBytes)
			}
			for _, day := range days {
				file(name, day, backfillDays*smallRowBytes)
			}
		}
	default:
		for _, fragment := range task.Reduce.Fragments {
			u.read(fragment.Key, 1, fragment.Size)
		}
		for _, partial := range task.Reduce.Partials {
			u.read(partial.Key, 1+int64(len(task.Reduce.Totals)), partial.Entries*smallRowBytes)
		}
		size := u.bytes
		u.cpu = float64(size) / smallRowBytes * packSeconds
		if len(task.Reduce.Fragments) > 0 {
			file(task.Reduce.Fragments[0].Table, task.Reduce.Day, size)
		}
		for name := range task.Reduce.Totals {
			file(name, task.Reduce.Day, size/int64(len(task.Reduce.Totals)))
		}
	}
	return r
}

func (l *ledger) pretendToShard(task *worker.ShardTask, u *usage) (r worker.Result) {
	const lines, seconds = objectSize / lineBytes, backfillDays * model.SecondsPerDay
	segments := map[model.Day]*model.Segment{}
	for i, split := range task.Splits {
		u.read(split.URL, 1, objectSize)
		u.cpu += lines * shardSeconds
		number, _ := strconv.ParseInt(split.URL[len(split.URL)-7:], 10, 64)
		second, label := march5.Unix()+number*seconds/objects, int64(i+1)
		span := source.DayStats{Day: model.DayOf(second), Lines: lines, Kinds: 1 << model.AccessLog, Earliest: second, Latest: second + seconds/objects, Sum: rand.Uint64(), TextSum: rand.Uint64()}
		r.Splits = append(r.Splits, worker.SplitResult{
			Head:   source.Extent{To: 4096, Digest: rand.Uint64()},
			First:  &source.First{Stamp: model.Stamp{Nanos: second * 1e9, Zoning: model.WithOffset}, Digest: rand.Uint64()},
			Chunks: []source.Chunk{{ID: label, Extent: source.Extent{To: objectSize}, Counts: source.Counts{Parsed: lines}, Days: []source.DayStats{span}}},
		})
		if segments[span.Day] == nil {
			segments[span.Day] = &model.Segment{Key: l.keys.Segment(span.Day), Day: span.Day}
		}
		s, views := segments[span.Day], int64(lines*viewsPercent/100)
		s.IndexAt, s.Entries, s.ChunkIDs = s.IndexAt+lines*shardBytes, s.Entries+lines, append(s.ChunkIDs, label)
		s.Size, s.Bucketed, s.BucketedBytes = s.IndexAt, s.Bucketed+views, s.BucketedBytes+views*sortedBytes
	}
	for _, seg := range segments {
		u.upload(seg.Key, seg.Size)
		r.Segments = append(r.Segments, *seg)
	}
	return r
}

// go test -tags integration -run TenTerabytes -v ./coordinator prints the table of docs/kubernetes.md.
func TestPlanningTenTerabytes(t *testing.T) {
	l, env := &ledger{}, environment()
	env.Open = func(context.Context, string) (store.Store, error) { return l, nil }
	l.remote = &kubernetes.Executor{Open: env.Open, Cluster: &ledgerCluster{}, Workers: pods}
	l.begin("list")
	o := options("s3://lake/logs/", "s3://lake/")
	o.Executor = l
	if s := run(t, env, o); len(s.Days) != backfillDays || s.FilesRead != objects {
		t.Fatalf("it read %d files, and published %d days", s.FilesRead, len(s.Days))
	}

	const maxWrites, maxReads = 3500, 5500 // a second, on one prefix
	for _, p := range l.phases {
		t.Logf("| %s | %s | %s | %s | %s | %.0f, %.0f | %.0f s |", p.name,
			humanize.Comma(p.tasks), humanize.Comma(p.objects), humanize.Comma(p.reads), humanize.Comma(p.writes), p.mostReads, p.mostWrites, p.seconds)
		if p.mostReads > maxReads || p.mostWrites > maxWrites {
			t.Errorf("%s is over S3's limits", p.name)
		}
	}
	t.Logf("the coordinator holds %s", humanize.IBytes(l.peakMemory))
	if l.peakMemory > objects*1600 {
		t.Errorf("that is %d bytes for each file", l.peakMemory/objects)
	}
}
