package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// anonymizePrunedSightings hashes the uids that are kept from pruned days, in the run that turns
// --anonymize on. Those days have no lines left from which their sightings could be made again.
func (a *attempt) anonymizePrunedSightings(ctx context.Context) error {
	m := a.manifest
	if !a.Settings.Anonymize || m.Settings == nil || m.Settings.Anonymize {
		return nil
	}
	var tasks []worker.Task
	var records []*warehouse.Sightings // one for each task
	for _, d := range append(m.PrunedDays(), m.Day(publish.NoDay)) {
		for _, stored := range d.Sightings {
			for _, old := range stored.Segments {
				task := &worker.RedactTask{Sightings: segment.Inputs([]model.Segment{old}), Day: old.Day}
				tasks = append(tasks, worker.Task{Cost: old.Entries, Redact: task})
				records = append(records, stored)
			}
			stored.Segments = nil
		}
	}
	return a.execute(ctx, phaseRedact, tasks, func(i int, result *worker.Result) {
		records[i].Segments = append(records[i].Segments, result.Sightings...)
	})
}
