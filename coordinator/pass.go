package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
)

// A pass takes the warehouse from one state to the next. It changes its
// manifest as it goes; nobody sees that until the commit.
type pass struct {
	*run
	warehouse *warehouse.Warehouse
	m         *warehouse.Manifest
	rules     *rules.Rules
	last      bool // no pass will follow

	touched source.StatsByDay // of the lines that have come or gone
	changed bool              // the manifest needs committing
	again   bool              // another pass has work to do
}

func (p *pass) carryOut(ctx context.Context, files []source.File) error {
	if p.Rebuild {
		if err := p.reshard(ctx); err != nil {
			return err
		}
	}
	arrivals, err := p.recognize(ctx, files)
	if err != nil {
		return err
	}
	if err := p.shard(ctx, arrivals); err != nil {
		return err
	}
	if err := p.settle(ctx, arrivals, files); err != nil {
		return err
	}
	summary := *p.summary // counted now, so that the arrivals' memory is free for the tables' files
	summary.countFiles(arrivals, len(files), p.m.LeftOut)
	p.warnOfFlags(files, &summary.Stats)
	if err := p.buildTables(ctx); err != nil {
		return err
	}
	if p.changed {
		p.m.Settings = &p.Settings
		if err := p.warehouse.Commit(ctx, p.m); err != nil {
			return err
		}
		if err := p.warehouse.Publish(ctx, p.m); err != nil {
			return err
		}
	}
	*p.summary = summary
	p.Rebuild, p.again = false, p.again || len(lostDays(p.m)) > 0
	return nil
}
