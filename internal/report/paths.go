package report

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

const topPaths = 10

// pathSeparator ends each page in a path's key. Clean text has no control bytes.
const pathSeparator = 2

// A pathCounter counts visits by their path: their pages in order, with a
// page's repeats folded into one step.
//
// A path's key names its first MaxSteps pages. A longer path adds its number of
// steps and a digest of the other pages, so that a visit of any length takes little room.
type pathCounter struct {
	table visits.Aggregator

	// Of the current visit.
	startStep int // the step at which it met the query's Start, or 0
	steps     int64
	key       []byte
	lastPage  []byte
	digest    xxh3.Uint128
}

// addPage reports whether the page makes a new step.
func (c *pathCounter) addPage(page []byte) bool {
	if c.steps > 0 && bytes.Equal(page, c.lastPage) {
		return false
	}
	c.steps++
	c.lastPage = append(c.lastPage[:0], page...)
	if c.steps <= MaxSteps {
		c.key = append(c.key, page...)
		c.key = append(c.key, pathSeparator)
		return true
	}
	next := xxh3.Hash128Seed(page, c.digest.Hi)
	c.digest = xxh3.Uint128{Hi: next.Hi, Lo: next.Lo ^ c.digest.Lo}
	return true
}

func (c *pathCounter) endVisit(v *visits.Visit) {
	if c.steps > MaxSteps {
		for _, n := range []uint64{uint64(c.steps), c.digest.Hi, c.digest.Lo} {
			c.key = binary.BigEndian.AppendUint64(c.key, n)
		}
	}
	if c.steps > 0 {
		countReach(c.table.At(c.key), v)
	}
	*c = pathCounter{table: c.table, key: c.key[:0], lastPage: c.lastPage[:0]}
}

// A path is a decoded key.
type path struct {
	pages [][]byte // the keys of the first MaxSteps
	steps int64
}

// decode fills the path from a key, reusing its memory.
func (p *path) decode(key []byte) {
	p.pages = p.pages[:0]
	for len(key) > 0 && len(p.pages) < MaxSteps {
		end := bytes.IndexByte(key, pathSeparator)
		p.pages = append(p.pages, key[:end])
		key = key[end+1:]
	}
	p.steps = int64(len(p.pages))
	if len(key) > 0 {
		p.steps = int64(binary.BigEndian.Uint64(key))
	}
}

// addFigures fills in the commonest paths, and a Sankey diagram that names the given pages.
func (c *pathCounter) addFigures(f *Figures, namedPages []string) {
	diagram := newSankeyBuilder(f.Query.Steps, namedPages, f.pathName)
	top := ranking{limit: topPaths}
	topMultiPage := ranking{limit: topPaths}
	var decoded path
	var allVisits int64
	c.table.Drain(func(key []byte, counts model.Counts) {
		pathVisits := counts.Value(reachVisits)
		allVisits += pathVisits
		decoded.decode(key)
		diagram.add(&decoded, pathVisits)
		top.offer(pathVisits, key, counts)
		if decoded.steps > 1 {
			topMultiPage.offer(pathVisits, key, counts)
		}
	})
	toPath := func(key []byte, counts model.Counts) Path {
		decoded.decode(key)
		p := Path{Steps: decoded.steps, Visits: counts.Value(reachVisits), Users: counts.Value(reachUsers)}
		p.Pct = percent(p.Visits, allVisits)
		for _, page := range decoded.pages {
			p.Pages = append(p.Pages, f.pathName(page))
		}
		return p
	}
	f.Sankey = diagram.build()
	f.Paths = listOf(&top, toPath)
	f.MultiPagePaths = listOf(&topMultiPage, toPath)
}

// The counters of a path, and of a funnel's step.
const (
	reachVisits = iota
	reachUsers
	reachCounters
)

func countReach(counts model.Counts, v *visits.Visit) {
	counts.Add(reachVisits, 1)
	counts.AddUser(reachUsers, v.User)
}
