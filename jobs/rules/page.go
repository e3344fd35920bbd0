package rules

import (
	"regexp"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/internal/urls"
)

// A pageRule names the page of a request.
type pageRule struct {
	withHost bool
	joined   []byte
	rewrite  *textid.Memo[[]byte] // nil without --page-rule
}

type rewriting struct {
	pattern *regexp.Regexp
	text    []byte
}

// groupNumber finds $1 in a rule's text. Go would read $1_x as the group named 1_x.
var groupNumber = regexp.MustCompile(`\$\$|\$\d+`)

func newPageRule(s *settings.Settings) (pageRule, error) {
	rule := pageRule{withHost: s.PageWithHost}
	var rewritings []rewriting
	for _, written := range s.PageRules {
		expression, text, found := strings.Cut(written, "=>")
		if !found {
			return rule, model.Refusef(`--page-rule %q lacks "=>": write it like '^/item/\d+=>/item/N'`, written)
		}
		pattern, err := compile("--page-rule", expression)
		if err != nil {
			return rule, err
		}
		text = groupNumber.ReplaceAllStringFunc(text, func(group string) string {
			if group == "$$" {
				return group
			}
			return "${" + group[1:] + "}"
		})
		rewritings = append(rewritings, rewriting{pattern, []byte(text)})
	}
	if len(rewritings) > 0 {
		rule.rewrite = new(textid.NewMemo(func(page []byte) ([]byte, int) {
			page = model.AppendClean([]byte{}, rewrite(page, rewritings))
			return page, len(page)
		}))
	}
	return rule, nil
}

// rewrite replaces what the first rule that matches has matched.
func rewrite(page []byte, rewritings []rewriting) []byte {
	for _, r := range rewritings {
		if r.pattern.Match(page) {
			return r.pattern.ReplaceAll(page, r.text)
		}
	}
	return page
}

// Page returns the page of a record, which holds until the next call.
func (r *Rules) Page(record *model.Record) []byte {
	rule, page := &r.page, urls.Path(record.Request)
	if page == nil {
		return nil
	}
	if rule.withHost && len(record.Host) > 0 {
		rule.joined = append(append(rule.joined[:0], record.Host...), page...)
		page = rule.joined
	}
	if rule.rewrite != nil {
		return rule.rewrite.Of(page)
	}
	return page
}
