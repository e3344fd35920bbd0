package render

import (
	"fmt"
	"strings"

	"github.com/clickmill/clickmill/internal/report"
)

// A diagram is some steps of a Sankey diagram, laid out. Each node is a wide
// block under its label, and ribbons run only between the columns, so no label
// can meet another or a ribbon. Exits are the red foot of a block.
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
	Tooltip, Count string
	Label          []labelLine
	X, Y, Height   coord

	Exits             int64
	ExitY, ExitHeight coord
	ExitLabel         string // empty where the foot has no room
	ExitTail          string // an SVG path
	LosesMost         bool

	Ribbons           []ribbon
	nextInY, nextOutY coord // where the next ribbon arrives, and where the next one leaves
}

type labelLine struct {
	Y    coord
	Text string
}

type ribbon struct {
	Shape, Tooltip string
	Kind           report.NodeKind // of its target, or OtherNode if that is its source
}

// A geometry has the widths of a block, of the space between two columns, and of the stubs after the last.
type geometry struct{ block, between, stub coord }

var (
	wide   = geometry{block: 168, between: 61, stub: 18}
	narrow = geometry{block: 144, between: 34, stub: 12}
)

const (
	headingHeight = 46
	lineHeight    = 14
	maxLabelLines = 3
	labelMargin   = 4 // between a label and its block
	blockGap      = 6
	visitsHeight  = 360 // of all visits together
	columnWidth   = 6.7 // of a character in the labels' monospace font
)

// Diagram returns the whole Sankey diagram.
func (p page) Diagram() diagram {
	s := newSankey(p.Sankey)
	return s.layOut(1, max(1, s.lastStep), wide)
}

// NarrowDiagrams returns the diagram for a phone, two steps at a time.
func (p page) NarrowDiagrams() []diagram {
	s := newSankey(p.Sankey)
	diagrams := []diagram{s.layOut(1, min(2, s.lastStep), narrow)}
	for step := 2; step < s.lastStep; step++ {
		diagrams = append(diagrams, s.layOut(step, step+1, narrow))
	}
	return diagrams
}

// A dropOff is the visits that end at a node.
type dropOff struct {
	report.Node
	Exits int64
}

// BiggestDropOff returns the named page and step at which most visits end. Its Exits is 0 if there is none.
func (p page) BiggestDropOff() dropOff { return newSankey(p.Sankey).biggestDropOff }

// A sankey is a report's Sankey diagram, with what the layout needs to look up.
type sankey struct {
	report.Sankey
	nodes          map[string]report.Node // by name
	stepVisits     map[int]int64
	lastStep       int // that has pages
	biggestDropOff dropOff
}

func newSankey(figures report.Sankey) *sankey {
	s := &sankey{Sankey: figures, nodes: map[string]report.Node{}, stepVisits: map[int]int64{}}
	for _, node := range s.Nodes {
		s.nodes[node.Name] = node
		if hasBlock(node) {
			s.stepVisits[node.Step] += node.Value
			s.lastStep = max(s.lastStep, node.Step)
		}
	}
	for _, link := range s.Links {
		source := s.nodes[link.Source]
		isExit := s.nodes[link.Target].Kind == report.ExitNode
		if isExit && source.Kind == report.PageNode && link.Value > s.biggestDropOff.Exits {
			s.biggestDropOff = dropOff{source, link.Value}
		}
	}
	return s
}

func hasBlock(node report.Node) bool {
	return node.Kind == report.PageNode || node.Kind == report.OtherNode
}

func nodeTitle(node report.Node) string {
	switch node.Kind {
	case report.PageNode:
		return report.Readable(node.Page)
	case report.OtherNode:
		return "other pages"
	default:
		return "further pages"
	}
}

// layOut places the steps from first to last.
func (s *sankey) layOut(first, last int, g geometry) diagram {
	columnX := func(step int) coord { return coord(step-first) * (g.block + g.between) }
	d := diagram{BlockWidth: g.block, Width: columnX(last) + g.block + g.stub, Height: headingHeight}
	visitHeight := visitsHeight / coord(max(1, s.stepVisits[first]))
	blocks := map[string]*block{}
	for step := first; step <= last; step++ {
		d.Headings = append(d.Headings, s.heading(step, columnX(step)))
		y := coord(headingHeight)
		for _, node := range s.Nodes {
			if node.Step != step || !hasBlock(node) {
				continue
			}
			b := newBlock(node, columnX(step), y, visitHeight, g)
			blocks[node.Name] = b
			d.Blocks = append(d.Blocks, b)
			y = b.Y + b.Height + blockGap
		}
		d.Height = max(d.Height, y+blockGap)
	}
	// Links come in the order of their nodes, so ribbons stack without needless crossings.
	for _, link := range s.Links {
		source := blocks[link.Source]
		if source == nil {
			continue
		}
		target := s.nodes[link.Target]
		if target.Kind == report.ExitNode {
			source.addExits(link.Value, visitHeight, g)
			source.LosesMost = source.Name == s.biggestDropOff.Name
		} else {
			source.addRibbon(target, blocks[link.Target], link.Value, visitHeight, g)
		}
	}
	return d
}

func (s *sankey) heading(step int, x coord) heading {
	h := heading{X: x, Text: fmt.Sprintf("Step %d", step), Detail: Counted(s.stepVisits[step], "visit")}
	if step > 1 {
		h.Text += fmt.Sprintf(" · %.0f%%", share(s.stepVisits[step], s.stepVisits[1]))
	}
	return h
}

// newBlock returns the block of a node whose label begins at top.
func newBlock(node report.Node, x, top, visitHeight coord, g geometry) *block {
	b := &block{Node: node, X: x, Height: max(1.5, coord(node.Value)*visitHeight), Count: compact(node.Value), Tooltip: nodeTitle(node)}
	if node.Kind == report.PageNode {
		b.Tooltip = tooltip(node.Page)
	}
	y := top
	labelWidth := int(g.block/columnWidth) - len(b.Count) - 1
	for _, text := range wrap(nodeTitle(node), labelWidth) {
		y += lineHeight
		b.Label = append(b.Label, labelLine{Y: y, Text: text})
	}
	b.Y = y + labelMargin
	b.nextInY = b.Y
	b.nextOutY = b.Y
	return b
}

// wrap breaks a label into at most maxLabelLines lines of width columns, after a slash or a hyphen where it can.
func wrap(label string, width int) []string {
	var lines []string
	for len(lines) < maxLabelLines-1 && monospace.StringWidth(label) > width {
		line := monospace.Truncate(label, width, "")
		if end := strings.LastIndexAny(line, "/-_ ") + 1; end > len(line)/2 {
			line = line[:end]
		}
		lines = append(lines, line)
		label = label[len(line):]
	}
	return append(lines, shorten(label, width))
}

func (b *block) addExits(visits int64, visitHeight coord, g geometry) {
	const labelHeight = 15
	b.Exits = visits
	b.ExitHeight = b.Height * coord(ratio(visits, b.Value))
	b.ExitY = b.Y + b.Height - b.ExitHeight
	if b.ExitHeight >= labelHeight {
		b.ExitLabel = fmt.Sprintf("%s leave · %.0f%%", compact(visits), share(visits, b.Value))
	}
	// The tail bends the foot down and out of the diagram.
	thickness := min(coord(visits)*visitHeight, g.stub-2)
	radius := thickness + 2
	b.ExitTail = svgPath("M", b.X+g.block, b.ExitY, "q", radius, 0, radius, radius,
		"V", b.Y+b.Height+blockGap, "h", -thickness, "v", -blockGap, "h", -2, "z")
}

// addRibbon joins b to the block of a node of the next step. If to is nil, the ribbon is only a stub.
func (b *block) addRibbon(target report.Node, to *block, visits int64, visitHeight coord, g geometry) {
	r := ribbon{Kind: target.Kind}
	if b.Kind == report.OtherNode {
		r.Kind = report.OtherNode
	}
	r.Tooltip = fmt.Sprintf("%s → %s\n%s, %s of those here", shorten(nodeTitle(b.Node), maxNameWidth),
		shorten(nodeTitle(target), maxNameWidth), Counted(visits, "visit"), percent(share(visits, b.Value)))

	thickness := coord(visits) * visitHeight
	fromX, fromY := b.X+g.block, b.nextOutY
	b.nextOutY += thickness
	if to == nil {
		r.Shape = svgPath("M", fromX, fromY, "h", g.stub, "v", thickness, "H", fromX, "z")
	} else {
		toX, toY := to.X, to.nextInY
		to.nextInY += thickness
		middle := fromX + g.between/2
		r.Shape = svgPath("M", fromX, fromY, "C", middle, fromY, middle, toY, toX, toY,
			"v", thickness, "C", middle, toY+thickness, middle, fromY+thickness, fromX, fromY+thickness, "z")
	}
	b.Ribbons = append(b.Ribbons, r)
}

// svgPath joins the commands and numbers of an SVG path.
func svgPath(parts ...any) string { return strings.TrimSpace(fmt.Sprintln(parts...)) }
