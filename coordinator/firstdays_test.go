package coordinator_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// seasonDays is long enough for checkpoints, and for visitors to leave the window of 30 days.
const seasonDays = 75

// A season is a log for each of many days, some of which a warehouse has loaded.
type season struct {
	outer   *testing.T
	options coordinator.RunOptions
	random  *rand.Rand
	loaded  map[int][]hit // by the day's number
	past    past
}

func newSeason(outer *testing.T, t failer, seed uint64) *season {
	s := &season{outer: outer, options: options(tempDir(t), tempDir(t)), random: rand.New(rand.NewPCG(seed, 4)), loaded: map[int][]hit{}}
	s.options.ChangedFiles = reconcile.ReplaceChanged
	return s
}

// writeDay writes, or rewrites, the log of a day. Some visitors come often and most seldom. One visit may cross midnight.
func (s *season) writeDay(t failer, number int) {
	r := s.random
	var hits []hit
	for _, minute := range []int{600, 601, 900, 1435, 1445}[:3+2*r.IntN(2)] {
		visitor := r.IntN(1 + r.IntN(25))
		h := hit{
			at: firstDay.AddDate(0, 0, number).Add(time.Duration(minute) * time.Minute), serial: 5120 + r.IntN(1e9),
			addr: fmt.Sprint("192.0.2.", visitor), user: "-", method: "GET", status: 200,
			request: pick(r, "/", campaignPage, fmt.Sprint("/p", r.IntN(40))), agent: pick(r, browser, browser, iPhone), referer: pick(r, referers...),
		}
		if minute > 1440 {
			h.addr = hits[len(hits)-1].addr
		}
		hits = append(hits, h)
	}
	s.loaded[number] = hits
	write(t, s.options.Inputs[0], fmt.Sprint("day", number), textOf(hits))
}

func (s *season) facts() tabletest.Tables {
	return world{Gap: 30 * time.Minute}.tables(slices.Collect(maps.Values(s.loaded)))
}

func (s *season) prune(t failer, number int) {
	before := model.DayOf(firstDay.Unix()) + model.Day(number)
	_, err := coordinator.Prune(s.outer.Context(), environment(), s.options.Output, before, s.options.Lock)
	must(t, err)
	s.past = s.past.prune(s.facts(), before.String())
}

func (s *season) check(t failer) {
	t.Helper()
	want := s.past.complete(s.facts())
	if chosen := s.options.Settings.Tables; chosen != nil {
		maps.DeleteFunc(want, func(table string, _ []string) bool { return !slices.Contains(chosen, table) })
	}
	if diff := tabletest.Diff(want, tablesOf(s.outer, s.options.Output)); diff != "" {
		t.Fatal(diff)
	}
}

func TestFirstDaysEqualTheModelAfterAnyHistory(outer *testing.T) {
	outer.Parallel()
	const histories = 6
	for seed := range uint64(histories) {
		s := newSeason(outer, outer, seed)
		r := s.random
		s.options.Settings.Tables = historyTables
		next, pruned := 20, 0 // the days before 20 are left for later
		for step := 0; next < seasonDays; step++ {
			o := s.options
			o.Shards = pick(r, 0, 0, 3)
			switch action := r.IntN(8); {
			case step == 0 || action < 3: // the next days, with some missing
				for range pick(r, 1, 8, 16) {
					s.writeDay(outer, next)
					next += pick(r, 1, 1, 1, 2)
				}
			case action == 3: // a recent day comes late, or is rewritten
				s.writeDay(outer, next-1-r.IntN(6))
			case action == 4: // so does any day
				s.writeDay(outer, max(r.IntN(next), pruned))
			case action == 5:
				o.Rebuild = true
			default:
				pruned = max(pruned, next-r.IntN(45))
				s.prune(outer, pruned)
				s.check(outer)
				continue
			}
			run(outer, environment(), o)
			s.check(outer)
		}
	}
}

func TestAnOlderMonthMovesFirstDaysAndRewritesNoFact(t *testing.T) {
	t.Parallel()
	s := newSeason(t, t, 1)
	for number := 32; number < 36; number++ {
		s.writeDay(t, number)
	}
	run(t, environment(), s.options)
	before, folder := tablesOf(t, s.options.Output), storetest.Open(t, s.options.Output)
	isDerived := func(key string) bool {
		top, _, _ := strings.Cut(key, "/")
		return top == "_clickmill" || slices.Contains(historyTables, top)
	}
	factFiles := slices.DeleteFunc(storetest.Keys(t, folder, ""), isDerived)

	for number := range 4 {
		s.writeDay(t, number)
	}
	run(t, environment(), s.options)
	s.check(t)
	after := tablesOf(t, s.options.Output)
	if !slices.ContainsFunc(before["dim_user"], func(row string) bool { return !slices.Contains(after["dim_user"], row) }) {
		t.Error("no first day has moved")
	}
	keys := storetest.Keys(t, folder, "")
	if i := slices.IndexFunc(factFiles, func(key string) bool { return !slices.Contains(keys, key) }); i >= 0 {
		t.Errorf("%s was written again", factFiles[i])
	}
}

func TestANightlyRunReadsOnlyTheLastDaysSightings(t *testing.T) {
	t.Parallel()
	s := newSeason(t, t, 2)
	s.options.Settings.Tables = historyTables
	for number := range 40 {
		s.writeDay(t, number)
	}
	run(t, environment(), s.options)

	s.writeDay(t, 40)
	var mu sync.Mutex
	daysRead := map[string]bool{}
	watch := func(inner store.Store) store.Store {
		return watchedStore{inner, func(key string) {
			mu.Lock()
			defer mu.Unlock()
			if strings.Contains(key, "/sightings/") {
				daysRead[path.Dir(key)] = true
			}
		}}
	}
	summary := run(t, environment(watch), s.options)
	s.check(t)
	if len(daysRead) == 0 || len(daysRead) > 15 || len(summary.Days) > 3 {
		t.Errorf("it read the sightings of %d days, and published %v", len(daysRead), summary.Days)
	}
}

// A watchedStore tells of each object that is read.
type watchedStore struct {
	store.Store
	onRead func(key string)
}

func (s watchedStore) Read(ctx context.Context, key, version string, offset, length int64) (io.ReadCloser, error) {
	s.onRead(key)
	return s.Store.Read(ctx, key, version, offset, length)
}

func TestAPrunedVisitorLeavesNoTraceAfterThirtyDays(t *testing.T) {
	t.Parallel()
	s := newSeason(t, t, 3)
	gone := hit{at: firstDay, serial: 5120, addr: "192.0.2.1", user: "departed", method: "GET", status: 200, request: "/", agent: browser, referer: referers[0]}
	s.loaded[-1] = []hit{gone}
	write(t, s.options.Inputs[0], "gone", textOf(s.loaded[-1]))
	s.writeDay(t, 29)
	s.writeDay(t, 30)
	run(t, environment(), s.options)
	isStored := func() (found bool) {
		folder := storetest.Open(t, s.options.Output)
		must(t, warehouse.Read(t.Context(), folder, func(v warehouse.Snapshot) error {
			return segment.NewReader(folder, 1<<20).Scan(t.Context(), segment.Inputs(v.StateSegments()), segment.Everything, func(e *segment.Entry) {
				found = found || string(e.Key) == gone.user
			})
		}))
		return found
	}
	s.prune(t, 29)
	s.check(t)
	if !isStored() {
		t.Error("users_30d of day 29 still needs the visitor of day 0")
	}
	s.prune(t, 30)
	s.check(t)
	if isStored() {
		t.Error("the visitor is still stored")
	}
}
