package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// maxSankeyPages is how many pages the diagram names.
const maxSankeyPages = 15

// A sankeyBuilder adds up whole paths into a Sankey diagram.
type sankeyBuilder struct {
	steps int
	// rows are the nodes that a step can have: the named pages, then other, more and exit.
	rows                       []Node
	rowOfPage                  map[string]int
	otherRow, moreRow, exitRow int
	visits                     map[linkID]int64
}

type nodeID struct{ step, row int }

type linkID struct{ source, target nodeID }

// newSankeyBuilder takes the keys of the pages to name.
func newSankeyBuilder(steps int, pages []string, nameOf func(key []byte) string) *sankeyBuilder {
	b := &sankeyBuilder{steps: steps, rowOfPage: map[string]int{}, visits: map[linkID]int64{}}
	addRow := func(node Node) int {
		b.rows = append(b.rows, node)
		return len(b.rows) - 1
	}
	for _, page := range pages {
		b.rowOfPage[page] = addRow(Node{Kind: PageNode, Page: nameOf([]byte(page))})
	}
	b.otherRow = addRow(Node{Kind: OtherNode})
	b.moreRow = addRow(Node{Kind: MoreNode})
	b.exitRow = addRow(Node{Kind: ExitNode})
	return b
}

// add counts visits along a path. A visit leaves each page by exactly one link,
// so what enters a node equals what leaves it.
func (b *sankeyBuilder) add(p *path, visits int64) {
	var previous nodeID
	for i, page := range p.pages[:min(len(p.pages), b.steps)] {
		row, isNamed := b.rowOfPage[string(page)]
		if !isNamed {
			row = b.otherRow
		}
		node := nodeID{step: i + 1, row: row}
		if i > 0 {
			b.visits[linkID{previous, node}] += visits
		}
		previous = node
	}
	end := nodeID{step: previous.step + 1, row: b.exitRow}
	if p.steps > int64(b.steps) {
		end.row = b.moreRow
	}
	b.visits[linkID{previous, end}] += visits
}

func (b *sankeyBuilder) build() Sankey {
	nodeVisits := map[nodeID]int64{}
	for link, visits := range b.visits {
		nodeVisits[link.target] += visits
		if link.source.step == 1 {
			nodeVisits[link.source] += visits
		}
	}
	// Within a step, the named pages come first, by visits. Other, more and exit follow in that order.
	group := func(n nodeID) int { return max(n.row, b.otherRow-1) }
	compareNodes := func(x, y nodeID) int {
		return cmp.Or(x.step-y.step, group(x)-group(y), cmp.Compare(nodeVisits[y], nodeVisits[x]), x.row-y.row)
	}
	compareLinks := func(x, y linkID) int {
		return cmp.Or(compareNodes(x.source, y.source), compareNodes(x.target, y.target))
	}

	diagram := Sankey{Nodes: []Node{}, Links: []Link{}}
	for _, id := range slices.SortedFunc(maps.Keys(nodeVisits), compareNodes) {
		row := b.rows[id.row]
		diagram.Nodes = append(diagram.Nodes, Node{Name: b.name(id), Step: id.step, Kind: row.Kind, Page: row.Page, Value: nodeVisits[id]})
	}
	for _, id := range slices.SortedFunc(maps.Keys(b.visits), compareLinks) {
		diagram.Links = append(diagram.Links, Link{Source: b.name(id.source), Target: b.name(id.target), Value: b.visits[id]})
	}
	return diagram
}

// name returns a node's unique name. Only pages get a colon, so a page called "(other)" is no trouble.
func (b *sankeyBuilder) name(id nodeID) string {
	row := b.rows[id.row]
	if row.Kind == PageNode {
		return fmt.Sprintf("%d: %s", id.step, row.Page)
	}
	return fmt.Sprintf("%d (%s)", id.step, row.Kind)
}
