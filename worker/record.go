package worker

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/shuffle"
)

// SetRecord fills a record from its entry in the shards.
func SetRecord(r *model.Record, e *shuffle.Entry) {
	r.UID, r.Session, r.Time, r.Agent, r.Payload = e.Key, e.Subkey, e.Time, e.Shared, e.Annex
	r.SetBody(e.Body)
}

// A filer puts records in the shards: by their visitor's bucket if they can be part of a visit.
type filer struct {
	*shuffle.Writer
	horizon model.Day
	entry   shuffle.Entry
}

func (a *attempt) newFiler(memory int) *filer {
	return &filer{Writer: shuffle.NewWriter(a.ctx, a.store, memory, a.Keys().Spill), horizon: a.Pruned - warehouse.ContextDays}
}

// file adds a record that the rules have been applied to, and its span to spans.
func (f *filer) file(r *model.Record, label, offset int64, digest uint32, spans *[]source.Span) {
	var span source.Span
	span.SetLine(r, source.Fingerprint(digest, offset))
	if span.Day < f.horizon {
		return
	}
	cell := shuffle.Loose
	if r.Valid {
		cell = shuffle.Bucket(r.UID)
	}
	e := &f.entry
	e.Key, e.Subkey, e.Time, e.Shared, e.Body = r.UID, r.Session, r.Time, r.Agent, r.AppendBody(e.Body[:0])
	e.Label, e.Position, e.Digest, e.Annex = label, offset, digest, r.Payload
	f.Add(span.Day, cell, e)
	source.AddSpan(spans, &span)
}

// A ReshardTask files the entries of spills afresh: to apply other settings, or
// to make one spill of many small ones. Their labels stay.
type ReshardTask struct {
	Inputs []shuffle.Input `json:"inputs"`
}

func (a *attempt) reshard(task *ReshardTask) (err error) {
	filer := a.newFiler(a.memory / 4 * 3)
	spans := map[int64]*[]source.Span{}
	var r model.Record
	err = shuffle.NewReader(a.store, a.memory/4).Scan(a.ctx, task.Inputs, shuffle.Everything, func(e *shuffle.Entry) {
		SetRecord(&r, e)
		a.rules.Apply(&r)
		if spans[e.Label] == nil {
			spans[e.Label] = new([]source.Span)
		}
		filer.file(&r, e.Label, e.Position, e.Digest, spans[e.Label])
	})
	if err != nil {
		return err
	}
	a.result.Spans = map[int64][]source.Span{}
	for piece, list := range spans {
		a.result.Spans[piece] = *list
	}
	a.result.Spills, err = filer.Close()
	return err
}
