package render

import (
	"fmt"
	"strconv"

	"github.com/clickmill/clickmill/internal/report"
)

// A diagram is some steps of a Sankey, laid out. Each node is a wide block
// under its label, and ribbons run only between the columns, so no label can
// meet another or a ribbon. Exits are the red foot of a block.
type diagram struct {
	Width, Height, BlockWidth coord
	Headings                  []heading
	Blocks                    []*block
}

type heading struct {
	X            coord
	Text, Detail string
}

type block struct {
	report.Node
	Title, Label, Count string
	X, Y, Height        coord
	Exits               int64
	ExitY, ExitHeight   coord
	ExitLabel, ExitTail string // the label is empty where the foot has no room
	Worst               bool
	Ribbons             []ribbon
	in, out             coord // where the next ribbon arrives and leaves
}

type ribbon struct {
	Shape, Title string
	Kind         report.NodeKind // of its target; report.OtherNode too if that is its source
}

// A geometry is the widths of a diagram's parts.
type geometry struct{ block, between, stub coord }

var (
	wide   = geometry{block: 146, between: 89, stub: 18}
	narrow = geometry{block: 136, between: 46, stub: 12}
)

const (
	headingHeight = 46
	labelHeight   = 17
	blockGap      = 6
	visitsHeight  = 360 // of all visits together
	cellWidth     = 6.7 // of the labels' monospace font
)

type sankey report.Sankey

// steps returns how many steps have pages.
func (s sankey) steps() (last int) {
	for _, node := range s.Nodes {
		if isDrawn(node) {
			last = max(last, node.Step)
		}
	}
	return last
}

func isDrawn(n report.Node) bool { return n.Kind == report.PageNode || n.Kind == report.OtherNode }

func nodeTitle(n report.Node) string {
	switch n.Kind {
	case report.PageNode:
		return report.Readable(n.Page)
	case report.OtherNode:
		return "other pages"
	default:
		return "further pages"
	}
}

// visits returns how many visits reach a step.
func (s sankey) visits(step int) (sum int64) {
	for _, node := range s.Nodes {
		if node.Step == step && isDrawn(node) {
			sum += node.Value
		}
	}
	return sum
}

func (s sankey) byName() map[string]report.Node {
	nodes := make(map[string]report.Node, len(s.Nodes))
	for _, node := range s.Nodes {
		nodes[node.Name] = node
	}
	return nodes
}

// A dropOff is the visits that end at a node.
type dropOff struct {
	report.Node
	Exits int64
}

// worst returns the named page and step at which most visits end, if any does.
func (s sankey) worst() (worst dropOff) {
	nodes := s.byName()
	for _, link := range s.Links {
		if source := nodes[link.Source]; source.Kind == report.PageNode && nodes[link.Target].Kind == report.ExitNode && link.Value > worst.Exits {
			worst = dropOff{source, link.Value}
		}
	}
	return worst
}

// draw lays out the steps from first to last.
func (s sankey) draw(first, last int, g geometry) diagram {
	d := diagram{BlockWidth: g.block, Width: coord(last-first)*(g.block+g.between) + g.block + g.stub, Height: headingHeight}
	scale := visitsHeight / coord(max(1, s.visits(first)))
	blocks := map[string]*block{}
	for step := first; step <= last; step++ {
		x, y := coord(step-first)*(g.block+g.between), coord(headingHeight)
		d.Headings = append(d.Headings, s.heading(step, x))
		for _, node := range s.Nodes {
			if node.Step == step && isDrawn(node) {
				b := newBlock(node, x, y+labelHeight, scale, g)
				blocks[node.Name], d.Blocks = b, append(d.Blocks, b)
				y = b.Y + b.Height + blockGap
			}
		}
		d.Height = max(d.Height, y+blockGap)
	}
	// Links come in the order of their nodes, so ribbons stack without needless crossings.
	nodes, worst := s.byName(), s.worst()
	for _, link := range s.Links {
		source, target := blocks[link.Source], nodes[link.Target]
		switch {
		case source == nil:
		case target.Kind == report.ExitNode:
			source.addExits(link.Value, scale, g)
			source.Worst = source.Name == worst.Name
		default:
			source.addRibbon(target, blocks[link.Target], link.Value, scale, g)
		}
	}
	return d
}

func (s sankey) heading(step int, x coord) heading {
	visits := s.visits(step)
	h := heading{X: x, Text: "Step " + strconv.Itoa(step), Detail: Counted(visits, "visit")}
	if step > 1 {
		h.Text += fmt.Sprintf(" · %.0f%%", share(visits, s.visits(1)))
	}
	return h
}

func newBlock(node report.Node, x, y, scale coord, g geometry) *block {
	b := &block{Node: node, X: x, Y: y, Height: max(1.5, coord(node.Value)*scale), Count: compact(node.Value), in: y, out: y}
	b.Label, b.Title = shorten(nodeTitle(node), int(g.block/cellWidth)-len(b.Count)-1), nodeTitle(node)
	if node.Kind == report.PageNode {
		b.Title = whole(node.Page)
	}
	return b
}

func (b *block) addExits(visits int64, scale coord, g geometry) {
	b.Exits, b.ExitHeight = visits, b.Height*coord(ratio(visits, b.Value))
	b.ExitY = b.Y + b.Height - b.ExitHeight
	if b.ExitHeight >= 15 {
		b.ExitLabel = fmt.Sprintf("%s leave · %.0f%%", compact(visits), share(visits, b.Value))
	}
	// The tail bends the foot down and out of the diagram.
	reach := min(coord(visits)*scale, g.stub-2)
	b.ExitTail = fmt.Sprintf("M%v %vq%v 0 %[3]v %[3]vV%vh%vv%vh%vz",
		b.X+g.block, b.ExitY, reach+2, b.Y+b.Height+blockGap, -reach, -blockGap, -2)
}

// addRibbon joins b to the block of a node of the next step or, where that is not drawn, trails off.
func (b *block) addRibbon(target report.Node, to *block, visits int64, scale coord, g geometry) {
	thickness, x0, y0 := coord(visits)*scale, b.X+g.block, b.out
	b.out += thickness
	r := ribbon{Kind: target.Kind, Title: fmt.Sprintf("%s → %s\n%s, %s of those here",
		shorten(nodeTitle(b.Node), 80), shorten(nodeTitle(target), 80), Counted(visits, "visit"), percent(share(visits, b.Value)))}
	if b.Kind == report.OtherNode {
		r.Kind = report.OtherNode
	}
	if to == nil {
		r.Shape = fmt.Sprintf("M%v %vh%vv%vH%[1]vz", x0, y0, g.stub, thickness)
	} else {
		x1, y1, mid := to.X, to.in, x0+g.between/2
		to.in += thickness
		r.Shape = fmt.Sprintf("M%v %vC%v %[2]v %[3]v %[5]v %[4]v %[5]vv%[6]vC%[3]v %[8]v %[3]v %[7]v %[1]v %[7]vz",
			x0, y0, mid, x1, y1, thickness, y0+thickness, y1+thickness)
	}
	b.Ribbons = append(b.Ribbons, r)
}
