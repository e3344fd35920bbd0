package rules

import (
	"bytes"
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A literalIndex finds the few of many patterns that may match a text. Most patterns
// match only texts that contain some literal, and a trie finds all those in one pass.
type literalIndex struct {
	root trieNode
}

type trieNode struct {
	labels   []byte // one for each child
	children []*trieNode
	patterns []int // those whose literal ends here; at the root, those that have none
}

// A requirement is a list of literals, in folded case, of which a match must contain one.
type requirement []string

func newLiteralIndex(patterns []*regexp.Regexp) *literalIndex {
	required := make([][]requirement, len(patterns))
	uses := map[string]int{}
	for i, pattern := range patterns {
		if tree, err := syntax.Parse(pattern.String(), syntax.Perl); err == nil {
			required[i] = requirementsOf(tree)
		}
		for _, literal := range slices.Concat(required[i]...) {
			uses[literal]++
		}
	}
	index := &literalIndex{}
	for i := range patterns {
		if len(required[i]) == 0 {
			index.root.insert("", i)
			continue
		}
		for _, literal := range mostSelective(required[i], uses) {
			index.root.insert(literal, i)
		}
	}
	return index
}

// requirementsOf returns requirements that all hold for every match of an expression.
func requirementsOf(tree *syntax.Regexp) []requirement {
	switch tree.Op {
	case syntax.OpLiteral:
		return []requirement{{strings.Map(foldRune, string(tree.Rune))}}
	case syntax.OpCapture, syntax.OpPlus:
		return requirementsOf(tree.Sub[0])
	case syntax.OpConcat:
		var all []requirement
		for _, part := range tree.Sub {
			all = append(all, requirementsOf(part)...)
		}
		return all
	case syntax.OpAlternate:
		var either requirement
		for _, branch := range tree.Sub {
			required := requirementsOf(branch)
			if len(required) == 0 {
				return nil
			}
			either = append(either, mostSelective(required, nil)...)
		}
		return []requirement{either}
	default:
		return nil
	}
}

// mostSelective prefers the literals that the fewest patterns use, and then the longest.
func mostSelective(required []requirement, uses map[string]int) requirement {
	mostUses := func(r requirement) (most int) {
		for _, literal := range r {
			most = max(most, uses[literal])
		}
		return most
	}
	shortest := func(r requirement) int {
		return len(slices.MinFunc(r, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	}
	return slices.MinFunc(required, func(a, b requirement) int {
		return cmp.Or(cmp.Compare(mostUses(a), mostUses(b)), cmp.Compare(shortest(b), shortest(a)))
	})
}

// foldRune returns one rune for all those that (?i) takes as equal: the least of them.
func foldRune(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToUpper(r)
	}
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

func (n *trieNode) insert(literal string, pattern int) {
	for _, label := range []byte(literal) {
		child := n.child(label)
		if child == nil {
			child = &trieNode{}
			n.labels = append(n.labels, label)
			n.children = append(n.children, child)
		}
		n = child
	}
	n.patterns = append(n.patterns, pattern)
}

func (n *trieNode) child(label byte) *trieNode {
	if i := bytes.IndexByte(n.labels, label); i >= 0 {
		return n.children[i]
	}
	return nil
}

// candidates returns, in order, the numbers of the patterns that may match text.
func (x *literalIndex) candidates(text []byte) []int {
	found := slices.Clone(x.root.patterns)
	var reached []*trieNode // so that a literal which occurs many times adds its patterns once
	text = bytes.Map(foldRune, text)
	for start := range text {
		node := &x.root
		for _, label := range text[start:] {
			node = node.child(label)
			if node == nil {
				break
			}
			if len(node.patterns) > 0 && !slices.Contains(reached, node) {
				reached = append(reached, node)
				found = append(found, node.patterns...)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
