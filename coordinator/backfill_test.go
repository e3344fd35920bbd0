//go:build integration

package coordinator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/kubernetes"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs"
	"github.com/clickmill/clickmill/worker"
)

// The backfill of docs/kubernetes.md, on the chart's default pods.
const (
	objects, objectSize, backfillDays = 1_000_000, 10_000_000, 365
	pods, podCores, podMemory         = 100, 2, 1 << 30
)

// What genlog's lines measure: in bytes for each, and page views and rows for each hundred.
const (
	lineBytes, shardBytes, sortedBytes, lineTableBytes, viewBytes, smallRowBytes = 240, 62, 290, 560, 290, 70
	viewsPercent, smallRowsPercent, partialsPercent                              = 44, 45, 14
)

// A ledger is a store that only lists and counts, and a cluster whose workers
// only say what they would have read and written. The coordinator is real.
type ledger struct {
	store.Store // what the coordinator must not need is left nil
	remote      *coordinator.Remote

	mu         sync.Mutex
	tasks      map[string]*worker.Task // of this phase, by the key of the result
	keys       warehouse.Keys
	phases     []*phaseCount
	root       []byte
	peakMemory uint64
	loads      int
}

type phaseCount struct {
	name                          string
	tasks, objects, reads, writes int64
	lineSeconds                   float64 // the tasks' own estimate of their work
	readsByPrefix                 map[string]int64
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
	l.phases = append(l.phases, &phaseCount{name: name, readsByPrefix: map[string]int64{}})
	return l.phases[len(l.phases)-1]
}

func (l *ledger) noteMemory() {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	l.peakMemory = max(l.peakMemory, stats.HeapAlloc)
}

func (*ledger) URL(key string) string { return "s3://lake/" + key }

func (l *ledger) List(_ context.Context, prefix string, visit func(store.Object) error) error {
	var keys []string
	if prefix == l.keys.Results() {
		keys = slices.Collect(maps.Keys(l.tasks))
	}
	for i := 0; prefix == "logs/" && i < objects; i++ {
		_ = visit(store.Object{Key: fmt.Sprintf("logs/web/access-log-%07d", i), Size: objectSize, Version: fmt.Sprintf("%032x", i)})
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
	data, err := json.Marshal(l.pretend(l.tasks[key]))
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
	if strings.Contains(key, "manifest/") && l.lastPhase() == "reduce" {
		l.begin("commit and publish")
	}
	l.count(1, 0, 1)
	return discarded{}, nil
}

func (l *ledger) lastPhase() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.phases[len(l.phases)-1].name
}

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
	l.begin(plan.Phase).tasks = int64(len(plan.Tasks))
	l.keys, l.tasks = plan.Keys(), map[string]*worker.Task{}
	l.remote.Cluster = &ledgerCluster{func() {
		for i := range plan.Tasks {
			l.tasks[plan.ResultKey(&plan.Tasks[i])] = &plan.Tasks[i]
		}
	}}
	return l.remote.Execute(ctx, plan, progress)
}

const partSize = 5 << 20

// upload counts an object, and the requests that write it.
func (l *ledger) upload(size int64) (parts []store.Part) {
	l.count(1, 0, 3+size/partSize)
	return slices.Repeat([]store.Part{{ETag: strings.Repeat("e", 32), CRC32C: "AAAAAA=="}}, int(1+size/partSize))
}

func (l *ledger) read(day model.Day, requests int64) {
	l.count(0, requests, 0)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.phases[len(l.phases)-1].readsByPrefix[day.String()] += requests
}

// pretend returns a task's result, and counts the most requests that it could take.
func (l *ledger) pretend(task *worker.Task) (r worker.Result) {
	l.count(1, 1, 1) // it looks for its result, and writes it
	file := func(table string, day model.Day, size int64) {
		staged := store.Staged{Key: l.keys.File(table, day, ".txt"), Upload: strings.Repeat("u", 100), Parts: l.upload(size)}
		r.Files = append(r.Files, worker.File{File: warehouse.File{Staged: staged, Bytes: size}, Table: table, Day: day})
	}
	switch {
	case task.Shard != nil:
		return l.pretendToShard(task.Shard)
	case task.Sessionize != nil:
		s, lines := task.Sessionize, int64(0)
		_, memory := worker.Resources{Workers: podCores, Memory: podMemory}.Share(l)
		for _, in := range slices.Concat(s.Own, s.Before.Inputs, s.After.Inputs) {
			l.read(in.Day, 2*int64(s.Batches(l, memory/6))) // the index, and the cells
		}
		for _, in := range s.Own {
			lines += in.Entries * int64(s.End-s.First) / 256
		}
		file(jobs.PageViews.Name, s.Day, lines*viewsPercent/100*viewBytes)
		for _, schema := range jobs.UserTables(0)[1:] {
			rows := lines * smallRowsPercent / 300
			l.upload(rows * smallRowBytes)
			r.Fragments = append(r.Fragments, worker.Fragment{Table: schema.Name, Key: l.keys.Scratch(), Size: rows * smallRowBytes, Rows: rows})
		}
		partial := model.Spill{Key: l.keys.Scratch(), Entries: lines * partialsPercent / 100, Labels: []int64{1}}
		l.upload(partial.Entries * smallRowBytes)
		r.Partials, r.Totals = []model.Spill{partial}, make([]int64, len(jobs.Aggregates))
	case task.Lines != nil:
		var size int64
		for _, in := range task.Lines.Inputs {
			size += in.To - in.From
			l.read(in.Day, 2+(in.To-in.From)/partSize)
		}
		file(jobs.Detail.Name, task.Lines.Day, size/shardBytes*lineTableBytes*6/10)
		file(jobs.Origin.Name, task.Lines.Day, size/shardBytes*lineTableBytes*4/10)
	default:
		var size int64
		for _, fragment := range task.Reduce.Fragments {
			size += fragment.Size
		}
		if l.count(0, size/partSize+int64(len(task.Reduce.Fragments)+2*len(jobs.Aggregates)*len(task.Reduce.Partials)), 0); size > 0 {
			file(task.Reduce.Fragments[0].Table, task.Reduce.Day, size)
		}
		for i := range task.Reduce.Totals {
			file(jobs.Aggregates[i].Name, task.Reduce.Day, task.Reduce.Partials[0].Entries*smallRowBytes)
		}
	}
	return r
}

func (l *ledger) pretendToShard(task *worker.ShardTask) (r worker.Result) {
	const lines, seconds = objectSize / lineBytes, backfillDays * model.SecondsPerDay
	spills := map[model.Day]*model.Spill{}
	for i, split := range task.Splits {
		l.count(0, 1+objectSize/partSize, 0)
		number, _ := strconv.ParseInt(split.URL[len(split.URL)-7:], 10, 64)
		second, label := march5.Unix()+number*seconds/objects, int64(i+1)
		span := source.Span{Day: model.DayOf(second), Lines: lines, Kinds: 1 << model.AccessLog, Earliest: second, Latest: second + seconds/objects, Sum: rand.Uint64()}
		r.Splits = append(r.Splits, worker.SplitResult{
			Head:   source.Extent{To: 4096, Digest: rand.Uint64()},
			First:  &source.First{Stamp: model.Stamp{Nanos: second * 1e9, Zoning: model.WithOffset}, Start: make([]byte, lineBytes), Digest: rand.Uint64()},
			Pieces: []source.Piece{{ID: label, Extent: source.Extent{To: objectSize}, Counts: source.Counts{Parsed: lines}, Spans: []source.Span{span}}},
		})
		if spills[span.Day] == nil {
			spills[span.Day] = &model.Spill{Key: l.keys.Spill(span.Day), Day: span.Day}
		}
		s, views := spills[span.Day], int64(lines*viewsPercent/100)
		s.IndexAt, s.Entries, s.Labels = s.IndexAt+lines*shardBytes, s.Entries+lines, append(s.Labels, label)
		s.Size, s.Bucketed, s.BucketedBytes = s.IndexAt, s.Bucketed+views, s.BucketedBytes+views*sortedBytes
	}
	for _, spill := range spills {
		l.upload(spill.Size)
		r.Spills = append(r.Spills, *spill)
	}
	return r
}

// go test -tags integration -run TenTerabytes -v ./coordinator prints the table of docs/kubernetes.md.
func TestPlanningTenTerabytes(t *testing.T) {
	l, env := &ledger{}, environment()
	env.Open = func(context.Context, string) (store.Store, error) { return l, nil }
	l.remote = &coordinator.Remote{Environment: env, Cluster: &ledgerCluster{}, Workers: pods}
	l.begin("list")
	o := options("s3://lake/logs/", "s3://lake/")
	o.Executor = l
	if s := run(t, env, o); len(s.Days) != backfillDays || s.FilesRead != objects {
		t.Fatalf("it read %d files, and published %d days", s.FilesRead, len(s.Days))
	}

	// The seconds that a core spends on a million lines, in a benchmark. Waiting for S3 only lowers the rates.
	coreSeconds := map[string]float64{"shard": 0.6, "sessionize": 0.7, "reduce": 0.7}
	const maxWrites, maxReads = 3500, 5500 // a second, on one prefix
	for _, p := range l.phases {
		seconds := coreSeconds[p.name] * objects * objectSize / lineBytes / 1e6 / (pods * podCores)
		t.Logf("| %s | %s | %s | %s | %s | %.0f s |", p.name, humanize.Comma(p.tasks), humanize.Comma(p.objects), humanize.Comma(p.reads), humanize.Comma(p.writes), seconds)
		if p.tasks == 0 {
			continue
		}
		// As if all went to one prefix, though shards and tables have one for each day.
		if reads, writes := float64(p.reads)/seconds, float64(p.writes)/seconds; writes > maxWrites || reads > maxReads {
			t.Errorf("%s makes %.0f reads and %.0f writes a second", p.name, reads, writes)
		}
	}
	t.Logf("the coordinator holds %s", humanize.IBytes(l.peakMemory))
	if l.peakMemory > objects*1200 {
		t.Errorf("that is %d bytes for each file", l.peakMemory/objects)
	}
}
