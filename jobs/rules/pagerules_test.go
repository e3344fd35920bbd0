package rules

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

func TestTheIndexMissesNoPatternThatMatches(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	join := func(count int, parts ...string) (text string) {
		for range count {
			text += parts[r.IntN(len(parts))]
		}
		return text
	}
	var patterns []*regexp.Regexp
	for range 300 {
		patterns = append(patterns, regexp.MustCompile(join(1+r.IntN(4),
			"a", "b", "/", "k", "É", "^", "$", "(?i)", `\d+`, "(ab|k)", "(a|)", "b?", "(/a)+", "(ab)*", "a{2}", "[ab]", "|", "(?i:s)")))
	}
	index, matches := newLiteralIndex(patterns), 0
	for range 500 {
		text := []byte(join(r.IntN(7), "a", "A", "b", "/", "k", "K", "\u212A", "\u017F", "é", "É", "1"))
		candidates := index.candidates(text)
		for i, pattern := range patterns {
			if !pattern.Match(text) {
				continue
			}
			matches++
			if !slices.Contains(candidates, i) {
				t.Fatalf("%s matches %q, but is no candidate", pattern, text)
			}
		}
	}
	if matches == 0 {
		t.Error("nothing matched")
	}
}

func TestOfManyRulesFewAreTried(t *testing.T) {
	var written []string
	for i := range 500 {
		written = append(written, fmt.Sprintf(`^/category/\d+/shoe-%03d$=>/shoe/%d`, i, i))
	}
	rules, err := compilePageRules(append(written, "^.*=>/other"))
	if err != nil {
		t.Fatal(err)
	}
	page := []byte("/category/12/shoe-345")
	if got := rules.index.candidates(page); !slices.Equal(got, []int{345, 500}) {
		t.Errorf("the candidates are %v", got)
	}
	if got := string(rules.rewrite(page)); got != "/shoe/345" {
		t.Errorf("got %s", got)
	}
}
