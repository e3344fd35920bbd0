package worker

import (
	"cmp"
	"context"

	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A deduper passes sorted lines to a walker, without their duplicates. It first drops
// the repeats within one second, and then the events delivered again within a visit.
type deduper struct {
	off    bool
	walker *visits.Walker
	line   sortedLine
	// Stitching has moved some lines to other visitors, and left tombstones for them.
	tombstones segment.TombstoneFilter

	// A group of repeats is the lines of one visitor, client session and second.
	repeats      *firstsFilter
	uid, session []byte
	hasSession   bool
	second       int64

	// A group of deliveries is a visit, cut as if no delivery were dropped. Otherwise where
	// a visit ends would depend on which ids came before, however many days ago.
	deliveries *firstsFilter
	cutter     *visits.Cutter
}

func newDeduper(ctx context.Context, s *settings.Settings, memory int, walker *visits.Walker) *deduper {
	d := &deduper{off: s.KeepDuplicates, walker: walker, cutter: visits.NewCutter(s.VisitGap)}
	d.repeats = newFirstsFilter(ctx, memory/2, d.addDelivery)
	d.deliveries = newFirstsFilter(ctx, memory/2, func(line *sortedLine) { walker.Add(&line.record) })
	return d
}

// add takes the next line, in its sortable form.
func (d *deduper) add(sorted []byte) {
	line := &d.line
	line.sorted = sorted
	line.entry.SetSorted(sorted)
	if d.tombstones.Skips(&line.entry) {
		return
	}
	r := &line.record
	line.entry.ToRecord(r)
	if d.off {
		d.walker.Add(r)
		return
	}
	sameGroup := r.Second() == d.second && string(r.UID) == string(d.uid) &&
		(r.Session != nil) == d.hasSession && string(r.Session) == string(d.session)
	if !sameGroup {
		d.repeats.endGroup()
		d.second = r.Second()
		d.uid = append(d.uid[:0], r.UID...)
		d.session = append(d.session[:0], r.Session...)
		d.hasSession = r.Session != nil
	}
	d.repeats.add(rules.RepeatKey(r), &d.line)
}

func (d *deduper) addDelivery(line *sortedLine) {
	if newVisit, _ := d.cutter.Next(&line.record); newVisit {
		d.deliveries.endGroup()
		d.walker.Cut()
	}
	if key, hasID := rules.DeliveryKey(&line.record); hasID {
		d.deliveries.add(key, line)
	} else {
		d.deliveries.addUnique(line)
	}
}

// flush passes on the lines that were deferred. Call it only after a visitor's last line.
func (d *deduper) flush() error {
	d.repeats.endGroup()
	d.deliveries.endGroup()
	return cmp.Or(d.repeats.err, d.deliveries.err)
}

func (d *deduper) close() {
	d.repeats.close()
	d.deliveries.close()
}
