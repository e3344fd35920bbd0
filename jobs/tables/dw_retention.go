package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/visits"
)

// retainedUsers is the only counter of dw_retention.
const retainedUsers = 0

var _ = registerAggregate(Table{
	Name:    "dw_retention",
	Comment: "cohort among the day's visitors",
	Input:   FromSightings,
	Memory:  2,
	keys:    userKeys,
}, []column[group]{
	text(1, "cohort_day", "The day on which these visitors were new, as 20130918", func(g *group) []byte { return []byte(cohortOf(g).String()) }),
	integer(2, "day_number", "Days since then; 0 on that day", func(g *group) int64 { return int64(g.day - cohortOf(g)) }),
	count(3, "users", "Visitors of the cohort who began a visit on the day", retainedUsers),
}, func(in *feed, groups visits.Aggregator) {
	var key []byte
	in.histories.subscribe(func(h *sightings.History) {
		for _, day := range h.ActiveDays {
			if day >= in.period.From && day <= in.period.To {
				key = appendDay(key[:0], day)
				key = appendDay(key, h.First)
				groups.At(key).Add(retainedUsers, 1)
			}
		}
	})
})

func cohortOf(g *group) model.Day {
	cohort, _ := CutDay(g.key)
	return cohort
}
