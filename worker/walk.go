package worker

import (
	"context"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// Walk gives sink every visit that has a line in the shard's days, whole. For a visitor who
// comes near midnight it may also give visits that lie outside those days, which may be cut short.
func (s *Shard) Walk(ctx context.Context, warehouse store.Store, r *rules.Rules, memory int, sink visits.VisitSink) error {
	walker := visits.NewWalker(r, sink)
	lines := newDeduper(ctx, r.Settings(), memory/8, walker)
	defer lines.close()
	scan := sortedScan{
		Shard: s, store: warehouse, visitGap: r.Settings().VisitGap, memory: memory,
		add: (*segment.Entry).AddTo, visit: lines.add, endBatch: lines.flush,
	}
	if err := scan.run(ctx); err != nil {
		return err
	}
	walker.Close()
	return nil
}
