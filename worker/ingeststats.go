package worker

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

const (
	// MaxSamples is how many rejected lines a summary shows.
	MaxSamples = 3
	// MaxNames is how many hosts or types of event it names.
	MaxNames   = 10
	sampleSize = 160
)

// IngestStats are what a run's summary says of lines, and the warehouse doesn't keep.
type IngestStats struct {
	Verdicts  [rules.Verdicts]int64 `json:"verdicts"`
	Pruned    int64                 `json:"pruned,omitempty"` // parsed lines of days that have been pruned
	Rejects   []Reject              `json:"rejects,omitempty"`
	Hosts     []string              `json:"hosts,omitempty"`
	Events    []string              `json:"events,omitempty"`     // types that are not page views
	NoReferer []string              `json:"no_referer,omitempty"` // formats
	Roles     []string              `json:"roles,omitempty"`      // of those that --field maps, the ones that were found
}

func (n *IngestStats) count(r *model.Record, verdict rules.Verdict) {
	n.Verdicts[verdict]++
	if len(r.Host) > 0 && string(r.Host) != "-" {
		note(&n.Hosts, r.Host)
	}
	if verdict == rules.EventLine {
		note(&n.Events, r.Event)
	}
}

func note[T string | []byte](names *[]string, name T) {
	if name = name[:min(len(name), sampleSize)]; len(*names) < MaxNames && !slices.ContainsFunc(*names, func(n string) bool { return n == string(name) }) {
		*names = append(*names, string(name))
	}
}

// Add takes in the notes of later lines.
func (n *IngestStats) Add(more *IngestStats) {
	for verdict, lines := range more.Verdicts {
		n.Verdicts[verdict] += lines
	}
	n.Pruned += more.Pruned
	n.Rejects = append(n.Rejects, more.Rejects[:min(len(more.Rejects), MaxSamples-len(n.Rejects))]...)
	for _, list := range [][2]*[]string{{&n.Hosts, &more.Hosts}, {&n.Events, &more.Events}, {&n.NoReferer, &more.NoReferer}, {&n.Roles, &more.Roles}} {
		for _, name := range *list[1] {
			note(list[0], name)
		}
	}
}
