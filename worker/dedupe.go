package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A deduper passes on sorted lines, less those that repeat the request and the
// type of an earlier one of their visitor in the same second.
type deduper struct {
	ctx  context.Context
	off  bool
	next func(*model.Record)

	entry  segment.Entry
	record model.Record

	// Of the current visitor and second.
	uid, session []byte
	hasSession   bool
	second       int64
	first        textid.ID
	others       map[textid.ID]struct{}
	maxOthers    int

	// Where one second has more lines than fit in others, the rest wait: they are
	// sorted by what they ask for, and the first of each kind back into their order.
	waiting, firsts *shuffle.Sorter
	waited          uint64
	err             error
}

func newDeduper(ctx context.Context, off bool, memory int, next func(*model.Record)) *deduper {
	return &deduper{
		ctx: ctx, off: off, next: next, second: -1, others: map[textid.ID]struct{}{}, maxOthers: memory / 256,
		waiting: shuffle.NewSorter(memory / 3), firsts: shuffle.NewSorter(memory / 3),
	}
}

func (d *deduper) decode(sorted []byte) *model.Record {
	d.entry.SetSorted(sorted)
	d.entry.ToRecord(&d.record)
	return &d.record
}

func (d *deduper) add(sorted []byte) {
	r := d.decode(sorted)
	if d.off {
		d.next(r)
		return
	}
	sameness := textid.Of(r.Request)
	if r.Event != nil {
		sameness.Lo ^= textid.Of(r.Event).Hi
	}
	if r.Second() != d.second || string(r.UID) != string(d.uid) || (r.Session != nil) != d.hasSession || string(r.Session) != string(d.session) {
		if d.waited > 0 {
			d.release()
			r = d.decode(sorted)
		}
		d.begin(r, sameness)
		return
	}
	switch _, seen := d.others[sameness]; {
	case seen || sameness == d.first:
	case len(d.others) < d.maxOthers:
		d.others[sameness] = struct{}{}
		d.next(r)
	default:
		d.waited++
		b := binary.BigEndian.AppendUint64(d.waiting.Reserve(sameness.Hi, 24+len(sorted))[:0], sameness.Hi)
		_ = append(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, sameness.Lo), d.waited), sorted...)
	}
}

func (d *deduper) begin(r *model.Record, sameness textid.ID) {
	d.uid, d.session, d.hasSession = append(d.uid[:0], r.UID...), append(d.session[:0], r.Session...), r.Session != nil
	if d.second, d.first = r.Second(), sameness; len(d.others) > 8 {
		d.others = map[textid.ID]struct{}{} // clearing takes as long as the map has ever been
	} else if len(d.others) > 0 {
		clear(d.others)
	}
	d.next(r)
}

// release passes on the lines that have waited.
func (d *deduper) release() {
	var last []byte
	err := d.waiting.Drain(d.ctx, func(b []byte) {
		if sameness, place, sorted := b[:16], b[16:24], b[24:]; !bytes.Equal(sameness, last) {
			last = append(last[:0], sameness...)
			copy(d.firsts.Reserve(binary.BigEndian.Uint64(place), len(sorted)), sorted)
		}
	})
	d.err = cmp.Or(d.err, err, d.firsts.Drain(d.ctx, func(sorted []byte) { d.next(d.decode(sorted)) }))
	d.waited = 0
}

// flush must follow a visitor's last line.
func (d *deduper) flush() error {
	if d.waited > 0 {
		d.release()
	}
	return d.err
}

func (d *deduper) close() {
	d.waiting.Close()
	d.firsts.Close()
}
