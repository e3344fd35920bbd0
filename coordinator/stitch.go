package coordinator

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// stitch gives anonymous lines to the users who logged in during the same visit. It
// runs tasks only for days with both kinds of line, so other logs pay nothing for it.
func (a *attempt) stitch(ctx context.Context) error {
	days := plan.DaysToRestitch(a.manifest, a.change(), a.Settings.VisitGap)
	a.markOutdated(days)
	days = slices.DeleteFunc(days, func(day model.Day) bool { return a.manifest.Day(day).Outdated })
	if len(days) == 0 {
		return nil
	}
	stitched, err := a.stitchDays(ctx, days)
	if err != nil {
		return err
	}
	for _, day := range days {
		d := a.manifest.Day(day)
		if stitched[day].Sum != d.Stitched.Sum {
			a.restitchedDays = append(a.restitchedDays, day)
		}
		d.Stitched = stitched[day]
	}
	return nil
}

func (a *attempt) stitchDays(ctx context.Context, days []model.Day) (map[model.Day]warehouse.Stitched, error) {
	view := plan.NewView(a.manifest, a.rules, days[0], days[len(days)-1])
	var anonymousDays, loginDays []model.Day
	for _, day := range days {
		if logins := view.LoginDays(day); len(logins) > 0 {
			anonymousDays = append(anonymousDays, day)
			loginDays = append(loginDays, logins...)
		}
	}
	slices.Sort(loginDays)
	loginDays = slices.Compact(loginDays)

	var links []model.Segment
	err := a.execute(ctx, phaseLink, view.LinksTasks(loginDays, a.Executor.Slots()), func(_ int, result *worker.Result) {
		links = append(links, result.Segments...)
	})
	if err != nil {
		return nil, err
	}
	stitched := map[model.Day]warehouse.Stitched{}
	tasks := view.StitchTasks(anonymousDays, links, a.Executor.Slots())
	err = a.execute(ctx, phaseStitch, tasks, func(i int, result *worker.Result) {
		day := tasks[i].Stitch.Day
		stitched[day] = warehouse.Stitched{
			Segments: append(stitched[day].Segments, result.Segments...),
			Sum:      stitched[day].Sum + result.StitchSum,
		}
	})
	return stitched, err
}
