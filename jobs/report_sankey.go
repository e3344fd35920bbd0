package jobs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/report"
)

// sankeyPages is how many pages the diagram names.
const sankeyPages = 15

// A sankey folds whole paths into a diagram, once its pages are chosen.
type sankey struct {
	steps  int
	named  map[string]int // by page, the index in places
	places []report.Node  // the named pages, then other, more and exit
	links  map[hop]int64
}

// A spot is a place at a step.
type spot struct{ step, place int }

type hop struct{ from, to spot }

// newSankey takes the keys of the pages to name.
func newSankey(steps int, pages []string) *sankey {
	s := &sankey{steps: steps, named: map[string]int{}, links: map[hop]int64{}}
	for i, page := range pages {
		s.named[page] = i
		s.places = append(s.places, report.Node{Kind: report.PageNode, Page: pageName([]byte(page))})
	}
	s.places = append(s.places, report.Node{Kind: report.OtherNode}, report.Node{Kind: report.MoreNode}, report.Node{Kind: report.ExitNode})
	return s
}

// add counts visits along a path. Each leaves every node that it enters by
// one link, which is why the flows add up.
func (s *sankey) add(pages [][]byte, steps, visits int64) {
	other, more, exit := len(s.named), len(s.named)+1, len(s.named)+2
	var from spot
	for i, page := range pages[:min(len(pages), s.steps)] {
		place, ok := s.named[string(page)]
		if !ok {
			place = other
		}
		to := spot{i + 1, place}
		if i > 0 {
			s.links[hop{from, to}] += visits
		}
		from = to
	}
	end := spot{from.step + 1, exit}
	if steps > int64(s.steps) {
		end.place = more
	}
	s.links[hop{from, end}] += visits
}

func (s *sankey) figures() report.Sankey {
	values := map[spot]int64{}
	for h, visits := range s.links {
		values[h.to] += visits
		if h.from.step == 1 {
			values[h.from] += visits
		}
	}
	order := func(a, b spot) int {
		return cmp.Or(a.step-b.step, max(a.place, len(s.named)-1)-max(b.place, len(s.named)-1),
			cmp.Compare(values[b], values[a]), a.place-b.place)
	}
	diagram := report.Sankey{Nodes: []report.Node{}, Links: []report.Link{}}
	for _, at := range slices.SortedFunc(maps.Keys(values), order) {
		node := s.places[at.place]
		node.Name, node.Step, node.Value = s.name(at), at.step, values[at]
		diagram.Nodes = append(diagram.Nodes, node)
	}
	hops := slices.SortedFunc(maps.Keys(s.links), func(a, b hop) int { return cmp.Or(order(a.from, b.from), order(a.to, b.to)) })
	for _, h := range hops {
		diagram.Links = append(diagram.Links, report.Link{Source: s.name(h.from), Target: s.name(h.to), Value: s.links[h]})
	}
	return diagram
}

// name is unique even beside a page that is called "(other)": only pages have the colon.
func (s *sankey) name(at spot) string {
	node := s.places[at.place]
	if node.Kind == report.PageNode {
		return fmt.Sprintf("%d: %s", at.step, node.Page)
	}
	return fmt.Sprintf("%d (%s)", at.step, node.Kind)
}
