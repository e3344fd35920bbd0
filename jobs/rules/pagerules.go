package rules

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clickmill/clickmill/internal/model"
)

// pageRules are the compiled values of --page-rule. They are safe for concurrent use.
type pageRules struct {
	written      []string
	patterns     []*regexp.Regexp
	replacements [][]byte
	index        *literalIndex
}

// lastPageRules saves every task of a run from compiling the same rules again.
var lastPageRules struct {
	sync.Mutex
	rules *pageRules
}

func sharedPageRules(written []string) (*pageRules, error) {
	last := &lastPageRules
	last.Lock()
	defer last.Unlock()
	if last.rules != nil && slices.Equal(last.rules.written, written) {
		return last.rules, nil
	}
	rules, err := compilePageRules(written)
	last.rules = rules
	return rules, err
}

func compilePageRules(written []string) (*pageRules, error) {
	rules := &pageRules{written: slices.Clone(written)}
	for _, rule := range written {
		expression, replacement, found := strings.Cut(rule, "=>")
		if !found {
			return nil, model.Refusef(`--page-rule %q lacks "=>": write it like '^/item/\d+=>/item/N'`, rule)
		}
		pattern, err := compile("--page-rule", expression)
		if err != nil {
			return nil, err
		}
		rules.patterns = append(rules.patterns, pattern)
		rules.replacements = append(rules.replacements, []byte(braceGroupNumbers(replacement)))
	}
	rules.index = newLiteralIndex(rules.patterns)
	return rules, nil
}

var groupNumber = regexp.MustCompile(`\$\$|\$\d+`)

// braceGroupNumbers turns $1 into ${1}, since Go would read $1_x as the group named 1_x.
func braceGroupNumbers(replacement string) string {
	return groupNumber.ReplaceAllStringFunc(replacement, func(group string) string {
		if group == "$$" {
			return group
		}
		return "${" + group[1:] + "}"
	})
}

// rewrite replaces what the first rule that matches has matched.
func (r *pageRules) rewrite(page []byte) []byte {
	for _, i := range r.index.candidates(page) {
		if r.patterns[i].Match(page) {
			return r.patterns[i].ReplaceAll(page, r.replacements[i])
		}
	}
	return page
}
