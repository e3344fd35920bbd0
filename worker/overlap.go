package worker

import "github.com/clickmill/clickmill/worker/overlap"

func (a *attempt) overlap(task *overlap.Task) error {
	result, err := task.Run(a.ctx, overlap.Environment{Store: a.store, Memory: a.memory, Settings: &a.Settings, NewKey: a.Keys().Segment})
	if err != nil {
		return err
	}
	a.result.Overlap = *result
	return nil
}
