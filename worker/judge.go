package worker

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/erasure"
	"github.com/clickmill/clickmill/jobs/rules"
)

// A lineJudge applies the rules to lines, and picks out those of forgotten people.
type lineJudge struct {
	rules     *rules.Rules
	forgotten *erasure.Matcher // nil if nobody is
}

func (a *attempt) newLineJudge() lineJudge {
	judge := lineJudge{rules: a.rules}
	if a.Forgotten != nil {
		judge.forgotten = erasure.NewMatcher(a.Forgotten)
	}
	return judge
}

func (j lineJudge) apply(r *model.Record) (_ rules.Verdict, isForgotten bool) {
	if j.forgotten == nil {
		return j.rules.Apply(r), false
	}
	// Whoever was forgotten before --anonymize was turned on is known by their ids as they were logged.
	if j.rules.Settings().Anonymize && !rules.IsAnonymized(r) {
		r.Time, _ = j.rules.Instant(r.Stamp, r.Received)
		r.UID = j.rules.LoggedUID(r)
		isForgotten = j.forgotten.Line(r)
	}
	verdict := j.rules.Apply(r)
	return verdict, isForgotten || j.forgotten.Line(r)
}

// namesForgotten reports whether a line that did not parse is to be left out.
func (j lineJudge) namesForgotten(text []byte) bool {
	return j.forgotten != nil && j.forgotten.Text(text)
}
