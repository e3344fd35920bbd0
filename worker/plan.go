// Package worker runs the tasks of a plan. A task is a pure function from
// objects on the store to objects on the store, so it may run anywhere, and twice.
package worker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/worker/overlap"
)

// A Plan is the tasks of one phase. It holds no secret.
type Plan struct {
	TaskConfig
	Phase     string        `json:"phase"`
	Warehouse string        `json:"warehouse"`
	Store     store.Options `json:"store"`
	Tasks     []Task        `json:"-"` // Save writes them one by one
}

// A TaskConfig is everything, besides the task itself, that a task's result depends on.
type TaskConfig struct {
	Version    string            `json:"version"`
	Generation int64             `json:"generation"`
	Settings   settings.Settings `json:"settings"`
	Reading    source.Options    `json:"reading"`
	Pruned     model.Day         `json:"pruned,omitzero"`
	Geo        GeoFile           `json:"geo,omitzero"` // set only for the phase that needs it
	// Forgotten are the people whose lines are not stored. It too is set only for the phases that need it.
	Forgotten *model.ForgottenList `json:"forgotten,omitempty"`
}

// A Task has one of its pointers set.
type Task struct {
	// Cost estimates the work, roughly in nanoseconds of one core.
	Cost int64 `json:"cost"`

	Shard      *ShardTask      `json:"shard,omitempty"`
	Reshard    *ReshardTask    `json:"reshard,omitempty"`
	Redact     *RedactTask     `json:"redact,omitempty"`
	Forget     *ForgetTask     `json:"forget,omitempty"`
	Overlap    *overlap.Task   `json:"overlap,omitempty"`
	Links      *LinksTask      `json:"links,omitempty"`
	Stitch     *StitchTask     `json:"stitch,omitempty"`
	Sessionize *SessionizeTask `json:"sessionize,omitempty"`
	Lines      *LinesTask      `json:"lines,omitempty"`
	Reduce     *ReduceTask     `json:"reduce,omitempty"`
	Merge      *MergeTask      `json:"merge,omitempty"`
	Finish     *FinishTask     `json:"finish,omitempty"`
}

// A Result is what a task has written.
type Result struct {
	// Attempt is random, so that no two attempts write the same result: see store.Store.Swap.
	Attempt string `json:"attempt"`

	Splits    []SplitResult               `json:"splits,omitempty"`
	Segments  []model.Segment             `json:"segments,omitempty"`
	Scattered []model.Segment             `json:"scattered,omitempty"` // lines that are not yet in the segments of their days
	Days      map[int64][]source.DayStats `json:"days,omitempty"`      // of resharded lines, by chunk
	SiteVotes rules.SiteVotes             `json:"site_votes,omitzero"` // of resharded lines
	Redacted  map[string]RejectsCopy      `json:"redacted,omitempty"`  // by the key of the original
	Erased    Erased                      `json:"erased,omitzero"`
	Overlap   overlap.Result              `json:"overlap,omitzero"`
	// StitchSum identifies the moves that a StitchTask has made: see warehouse.Stitched.
	StitchSum uint64 `json:"stitch_sum,omitempty"`

	Files     []File          `json:"files,omitempty"`
	Fragments []Fragment      `json:"fragments,omitempty"`
	Partials  []model.Segment `json:"partials,omitempty"` // of the aggregates, each in the bucket of its number
	Totals    Totals          `json:"totals,omitempty"`
	Checksums Checksums       `json:"checksums,omitempty"`
	Sightings []model.Segment `json:"sightings,omitempty"`
}

// A File is a staged file of a table.
type File struct {
	warehouse.File
	Table string    `json:"table"`
	Day   model.Day `json:"day"`
}

// A Fragment is rows that are too few to be a file, in table.Fragment's format.
type Fragment struct {
	Table string `json:"table"`
	Key   string `json:"key"`
	Size  int64  `json:"size"`
	Rows  int64  `json:"rows"`
}

// Keys names what the plan's tasks write.
func (c *TaskConfig) Keys() warehouse.Keys { return warehouse.Keys{Generation: c.Generation} }

// ResultKey is where a task's result is. It is the same in a later run only
// if that has the same inputs, settings and program, and so may reuse it.
func (c *TaskConfig) ResultKey(task *Task) string {
	digest := xxh3.New()
	_ = json.NewEncoder(digest).Encode([]any{c, task}) // plain data always encodes
	return c.Keys().Result(fmt.Sprintf("%x", digest.Sum128().Bytes()))
}

// Split spreads the tasks over at most n plans of about the same cost.
func (p *Plan) Split(n int) []Plan {
	plans := make([]Plan, min(n, len(p.Tasks)))
	costs := make([]int64, len(plans))
	for i := range plans {
		plans[i] = *p
		plans[i].Tasks = nil
	}
	for _, i := range p.longestFirst() {
		least := slices.Index(costs, slices.Min(costs))
		plans[least].Tasks = append(plans[least].Tasks, p.Tasks[i])
		costs[least] += max(p.Tasks[i].Cost, 1)
	}
	return plans
}

// longestFirst returns the indexes of the tasks, the longest first, so that workers finish together.
// Equal tasks are shuffled. Otherwise all workers would use one day's prefix on S3 at the same time.
func (p *Plan) longestFirst() []int {
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(p.Tasks))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Tasks[b].Cost, p.Tasks[a].Cost) })
	return order
}
