package worker

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

const (
	// MaxSamples is how many rejected lines a summary shows.
	MaxSamples = 3
	// MaxNames is how many hosts, or types of event, a summary names.
	MaxNames = 10
	// sampleSize is the bytes to which a rejected line or a name is cut.
	sampleSize = 160
)

// IngestStats describe the lines that a run has read, for its summary. The warehouse does not keep them.
type IngestStats struct {
	Verdicts  [rules.Verdicts]int64 `json:"verdicts"`
	Pruned    int64                 `json:"pruned,omitempty"` // parsed lines of days that have been pruned
	Rejects   []Reject              `json:"rejects,omitempty"`
	Hosts     []string              `json:"hosts,omitempty"`
	Events    []string              `json:"events,omitempty"`     // the types that are not page views
	NoReferer []string              `json:"no_referer,omitempty"` // the formats that log no referer
	Roles     []string              `json:"roles,omitempty"`      // the roles given with --field that were found

	Checks    rules.Checks    `json:"checks,omitzero"`
	SiteVotes rules.SiteVotes `json:"site_votes,omitzero"`
}

func (s *IngestStats) count(lineRules *rules.Rules, r *model.Record, verdict rules.Verdict) {
	s.Verdicts[verdict]++
	s.Checks.Add(lineRules, r)
	s.SiteVotes.Add(lineRules, r)
	if rules.Site(r.Host) != nil {
		addName(&s.Hosts, r.Host)
	}
	if verdict == rules.EventLine {
		addName(&s.Events, r.Event)
	}
}

// addName adds a name to a list, unless the list has it already or is full.
func addName[T string | []byte](names *[]string, name T) {
	if len(*names) >= MaxNames {
		return
	}
	name = name[:min(len(name), sampleSize)]
	if !slices.ContainsFunc(*names, func(known string) bool { return known == string(name) }) {
		*names = append(*names, string(name))
	}
}

func addNames(names *[]string, more []string) {
	for _, name := range more {
		addName(names, name)
	}
}

// Add takes in the statistics of later lines.
func (s *IngestStats) Add(more *IngestStats) {
	for verdict, lines := range more.Verdicts {
		s.Verdicts[verdict] += lines
	}
	s.Pruned += more.Pruned
	room := MaxSamples - len(s.Rejects)
	s.Rejects = append(s.Rejects, more.Rejects[:min(len(more.Rejects), room)]...)
	addNames(&s.Hosts, more.Hosts)
	addNames(&s.Events, more.Events)
	addNames(&s.NoReferer, more.NoReferer)
	addNames(&s.Roles, more.Roles)
	s.Checks.Merge(&more.Checks)
	s.SiteVotes.Merge(&more.SiteVotes)
}
