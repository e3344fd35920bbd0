package coordinator

import (
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/worker"
)

// isOutdated reports whether a source is to be read again, if a listed file still holds it.
func (p *attempt) isOutdated(s *source.Source) bool {
	return p.lacksFields(s) || p.Rebuild && p.wasReadOtherwise(s) || p.toRepair[s.ID]
}

// lacksFields reports whether a source was read without a field that --uid needs now.
func (p *attempt) lacksFields(s *source.Source) bool {
	return s.First != nil && slices.ContainsFunc(p.Reading.Extra, func(field string) bool { return !slices.Contains(s.Extra, field) })
}

// wasReadOtherwise reports whether lines in the tables were read with other flags than this run's.
func (p *attempt) wasReadOtherwise(s *source.Source) bool {
	return s.Live && s.First != nil && s.Flags != p.flags
}

// warnOfFlags tells of reading flags that did less than whoever gave them would think.
func (p *attempt) warnOfFlags(files []source.File, notes *worker.IngestStats) {
	for _, file := range files {
		if s := p.manifest.Sources[p.manifest.Names[file.URL].Source]; s != nil && p.wasReadOtherwise(s) {
			p.env.Log.Warn("some lines were read with other flags than these, and stay as they are: add --rebuild to read them again", "first", file.URL)
			break
		}
	}
	parsedAny := notes.Verdicts != [rules.Verdicts]int64{}
	for role, name := range p.Reading.Fields {
		if parsedAny && !slices.Contains(notes.Roles, strings.ToLower(role)) {
			p.env.Log.Warn("no line that was read has the key that --field names: see clickmill preview", "role", role, "key", name)
		}
	}
}

// checkFields refuses to go on while lines lack a field that --uid needs.
func (p *attempt) checkFields() error {
	var names []string
	for _, s := range p.manifest.LiveSources() {
		if p.lacksFields(s) {
			names = append(names, s.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return model.Refusef("--uid needs %s, which the warehouse did not keep, so these logs must be read again; give them with --input:%s",
		strings.Join(p.Reading.Extra, ", "), firstFew(names))
}
