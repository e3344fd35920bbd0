package jobs

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A path is the pages of a visit, with a page's repeats folded into one. Beyond
// report.MaxSteps it keeps only a digest, so a visit of any length takes little room.
type path struct {
	from        int // the step of the visit at which --start was met
	steps       int64
	names, last []byte
	rest        xxh3.Uint128
}

func (p *path) reset() { *p = path{names: p.names[:0], last: p.last[:0]} }

// add reports whether the page makes a new step.
func (p *path) add(page []byte) bool {
	if p.steps > 0 && bytes.Equal(page, p.last) {
		return false
	}
	p.steps, p.last = p.steps+1, append(p.last[:0], page...)
	if p.steps <= report.MaxSteps {
		p.names = append(append(p.names, page...), visits.KeySeparator)
	} else {
		next := xxh3.Hash128Seed(page, p.rest.Hi)
		p.rest = xxh3.Uint128{Hi: next.Hi, Lo: next.Lo ^ p.rest.Lo}
	}
	return true
}

// key ends the path, and returns its key in a Aggregator.
func (p *path) key() []byte {
	if p.steps > report.MaxSteps {
		for _, n := range []uint64{uint64(p.steps), p.rest.Hi, p.rest.Lo} {
			p.names = binary.BigEndian.AppendUint64(p.names, n)
		}
	}
	return p.names
}

// cutPath appends the named pages of a path's key to pages.
func cutPath(pages [][]byte, key []byte) (_ [][]byte, steps int64) {
	for len(key) > 0 && len(pages) < report.MaxSteps {
		page := bytesutil.Before(key, visits.KeySeparator)
		pages, key = append(pages, page), key[len(page)+1:]
	}
	if len(key) > 0 {
		return pages, int64(binary.BigEndian.Uint64(key))
	}
	return pages, int64(len(pages))
}
