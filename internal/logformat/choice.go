package logformat

import (
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// A formatChoice is the formats that a file may be in, under --log-format.
type formatChoice struct {
	fixed  []*producer // those with a syntax
	named  []*producer // those that name their fields, in JSON
	tables bool        // the latter may also be in CSV or TSV
	w3c    bool
}

// choiceOf returns a choice of the producers for which wanted is true.
func choiceOf(wanted func(*producer) bool) (choice formatChoice) {
	for _, p := range allProducers {
		switch {
		case !wanted(p):
		case p.namesItsFields():
			choice.named = append(choice.named, p)
		default:
			choice.fixed = append(choice.fixed, p)
		}
	}
	return choice
}

func anyFormat() formatChoice {
	choice := choiceOf(func(*producer) bool { return true })
	choice.tables, choice.w3c = true, true
	return choice
}

// namedChoices returns the choice for each name that --log-format takes.
func namedChoices() map[string]formatChoice {
	choices := map[string]formatChoice{}
	for _, p := range allProducers {
		for flag := range strings.FieldsSeq(p.flags) {
			choice := choiceOf(func(p *producer) bool { return slices.Contains(strings.Fields(p.flags), flag) })
			choice.w3c = choice.allows(cloudFrontLog) || choice.allows(iisLog)
			if len(choice.named) > 0 && p != appLog {
				// A log that is configured to have few fields may lack its producer's signature.
				choice.named = append(choice.named, otherLogOf(p.kind))
				choice.tables = true
			}
			choices[flag] = choice
		}
	}
	jsonOf := func(kind model.Kind) formatChoice {
		return choiceOf(func(p *producer) bool { return p.namesItsFields() && p.kind == kind })
	}
	choices["json"] = choiceOf((*producer).namesItsFields)
	choices["json-access"] = jsonOf(model.AccessLog)
	choices["json-events"] = jsonOf(model.EventLog)
	choices["csv"] = formatChoice{named: choices["json"].named, tables: true}
	choices["tsv"] = choices["csv"]
	choices["w3c"] = formatChoice{w3c: true}
	return choices
}

func otherLogOf(kind model.Kind) *producer {
	if kind == model.AccessLog {
		return otherAccessLog
	}
	return otherEventLog
}

func (c formatChoice) allows(p *producer) bool {
	return slices.Contains(c.fixed, p) || slices.Contains(c.named, p)
}

// onlyProducer returns the producer of every file, if there is no choice. Otherwise it returns nil.
func (c formatChoice) onlyProducer() *producer {
	if all := slices.Concat(c.fixed, c.named); len(all) == 1 && !c.tables && !c.w3c {
		return all[0]
	}
	return nil
}
