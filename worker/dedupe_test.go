package worker

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// requestsByVisit is a VisitSink that lists the requests of each visit.
type requestsByVisit struct {
	open  []string
	ended [][]string
}

func (s *requestsByVisit) Line(_ *visits.Visit, r *model.Record, _ []byte) {
	s.open = append(s.open, string(r.Request))
}

func (s *requestsByVisit) EndVisit(*visits.Visit) {
	s.ended = append(s.ended, s.open)
	s.open = nil
}

func (s *requestsByVisit) Leave(*visits.Visit, *visits.PageView) {}
func (s *requestsByVisit) EndUser([]byte)                        {}

type delivery struct {
	at          time.Duration // since a midnight
	request, id string
}

func visitsOfDeliveries(t *testing.T, memory int, deliveries []delivery) [][]string {
	t.Helper()
	s := settings.Default()
	lineRules, err := rules.New(&s)
	if err != nil {
		t.Fatal(err)
	}
	sorter := shuffle.NewSorter(16 << 20)
	defer sorter.Close()
	for i, d := range deliveries {
		record := model.Record{
			Kind: model.EventLog, Valid: true, Time: int64(d.at), UID: []byte("u"), Event: []byte("click"), Request: []byte(d.request),
			Attributes: model.Attributes{}.Add(model.EventID, []byte(d.id)),
		}
		entry := segment.Entry{Position: int64(i)}
		entry.FromRecord(&record)
		entry.AddTo(sorter, 0)
	}
	var sink requestsByVisit
	walker := visits.NewWalker(lineRules, &sink)
	lines := newDeduper(t.Context(), &s, memory, walker)
	defer lines.close()
	if err := sorter.Drain(t.Context(), lines.add); err != nil {
		t.Fatal(err)
	}
	if err := lines.flush(); err != nil {
		t.Fatal(err)
	}
	walker.Close()
	return sink.ended
}

func TestAVisitMayHaveMoreEventIDsThanFitInMemory(t *testing.T) {
	var deliveries []delivery
	var want []string
	for i := range 20_000 {
		at, request := time.Duration(i)*time.Second, fmt.Sprint("/", i)
		id := fmt.Sprint("e", i)
		if i%10 == 9 {
			id = ""
		}
		earlier := i / 20 * 10
		deliveries = append(deliveries, delivery{at, request, id}, delivery{at, fmt.Sprint("/", earlier), fmt.Sprint("e", earlier)})
		want = append(want, request)
	}
	got := visitsOfDeliveries(t, 512<<10, deliveries)
	if len(got) != 1 || !slices.Equal(got[0], want) {
		t.Errorf("got %d visits, the first with %d of %d events", len(got), len(got[0]), len(want))
	}
}

func TestAnEventDeliveredAgainDoesNotJoinTwoVisits(t *testing.T) {
	got := visitsOfDeliveries(t, 1<<20, []delivery{{0, "/a", "e1"}, {20 * time.Minute, "/a", "e1"}, {45 * time.Minute, "/b", "e2"}})
	if fmt.Sprint(got) != "[[/a] [/b]]" {
		t.Errorf("got %v", got)
	}
}

func TestAnIDThatNeverStopsCountsOnceADay(t *testing.T) {
	var deliveries []delivery
	for at := time.Duration(0); at < 72*time.Hour; at += 10 * time.Minute {
		deliveries = append(deliveries, delivery{at, "/ping", "e1"})
	}
	if got := visitsOfDeliveries(t, 1<<20, deliveries); fmt.Sprint(got) != "[[/ping] [/ping] [/ping]]" {
		t.Errorf("got %v", got)
	}
}
