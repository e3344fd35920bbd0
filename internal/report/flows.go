package report

import (
	"context"
	"fmt"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters of a flow, after those of dw_page_flow.
const (
	flowGoalUsers = visits.FlowCount + 1 + iota
	flowCounters
)

const (
	// fallbackFlows is how many flows are kept when none has DefaultMinUsers.
	fallbackFlows = 20
	// A small flow is kept if it has more than goalFlowUsers users, and more
	// than goalFlowPercent of them went on to the goal.
	goalFlowUsers   = 20
	goalFlowPercent = 60
)

// A Sorter sorts any number of records, by a number and then by their bytes.
type Sorter interface {
	// Reserve adds a record, and returns its bytes for the caller to fill.
	Reserve(order uint64, size int) []byte
	// Drain visits the records in order.
	Drain(ctx context.Context, visit func(record []byte)) error
}

// keptFlows collects the flows that the report lists. There may be more than fit in memory.
type keptFlows struct {
	sorter Sorter
	top    ranking
	users  int64 // summed over the flows
}

// A flow's record in the sorter is its key, a zero byte and its counters. The
// zero makes a key sort before the longer keys that begin with it.
const flowRecordTail = 1 + flowCounters*model.CountSize

func (k *keptFlows) add(key []byte, counts model.Counts) {
	users := counts.Value(visits.FlowUsers)
	k.users += users
	k.top.offer(users, key, counts)
	mostUsersFirst := ^uint64(users)
	record := k.sorter.Reserve(mostUsersFirst, len(key)+flowRecordTail)
	copy(record, key)
	record[len(key)] = 0
	copy(record[len(key)+1:], counts)
}

func (a *Aggregator) addFlows(ctx context.Context, f *Figures, sorter Sorter) {
	kept := keptFlows{sorter: sorter, top: ranking{limit: ListedRows}}
	fallback := ranking{limit: fallbackFlows}
	leastUsers := a.query.LeastUsers()
	anyIsLarge := false
	a.flows.Drain(func(key []byte, c model.Counts) {
		users := c.Value(visits.FlowUsers)
		leadsToGoal := users > goalFlowUsers && 100*c.Value(flowGoalUsers) > goalFlowPercent*users
		switch {
		case users >= leastUsers:
			anyIsLarge = true
			kept.add(key, c)
		case leadsToGoal:
			kept.add(key, c)
		case !anyIsLarge:
			fallback.offer(users, key, c)
		}
	})
	if !anyIsLarge && a.query.MinUsers == 0 && fallback.offered > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("No flow has %d visitors, so the top flows are shown.", leastUsers))
		for _, row := range fallback.best() {
			kept.add(row.key, row.counts)
		}
	}

	toFlow := func(key []byte, c model.Counts) Flow {
		flow := Flow{UserCount: c.Value(visits.FlowUsers), FlowCount: c.Value(visits.FlowCount)}
		flow.Source, flow.Site = decodePageAt(key, 0)
		flow.Target, flow.TargetSite = decodePageAt(key, 2)
		flow.Pct = percent(flow.UserCount, kept.users)
		if a.query.Goal != "" {
			flow.GoalUsers = new(c.Value(flowGoalUsers))
		}
		return flow
	}
	f.TopFlows = listOf(&kept.top, toFlow)
	f.Lengths.Flows = kept.top.offered
	f.EachFlow = func(visit func(Flow)) error {
		return sorter.Drain(ctx, func(record []byte) {
			keyLength := len(record) - flowRecordTail
			visit(toFlow(record[:keyLength], record[keyLength+1:]))
		})
	}
}
