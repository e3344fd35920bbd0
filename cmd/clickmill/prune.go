package main

import (
	"fmt"
	"io"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
)

type pruneCommand struct {
	warehouseArgument
	Before date `required:"" placeholder:"D" help:"The first day to keep: a date, today, yesterday or 90d (ago)."`
	JSON   bool `name:"json" help:"Print the days that were deleted as JSON."`
	lockFlags
	resourceFlags
}

func (*pruneCommand) Help() string {
	return `It deletes their partitions and their stored lines, and can't be undone. Example:

    clickmill prune warehouse --before 400d`
}

func (p *pruneCommand) Run(c *console) error {
	env, zone, err := p.open(c, p.resourceFlags)
	if err != nil {
		return err
	}
	before, err := p.Before.day("--before", zone)
	if err != nil {
		return err
	}
	if before == 0 {
		return model.Refusef("--before is empty: give the first day to keep")
	}
	// A slip in the year would delete every day, and have the lines of all coming ones skipped.
	if today, _ := date("today").day("", zone); before > today+1 {
		return model.Refusef("--before %s is in the future: give the first day to keep", p.Before)
	}
	needsDDL, err := coordinator.NeedsDDL(c.ctx, env, p.Warehouse)
	if err != nil {
		return err
	}
	days, err := coordinator.Prune(c.ctx, env, p.Warehouse, before, p.options())
	if err != nil {
		return err
	}
	return c.show(p.JSON, map[string]any{"days": append([]model.Day{}, days...)}, func(w io.Writer) {
		fmt.Fprintf(w, "Deleted the partitions of %s before %s.\n", plural(len(days), "day"), before)
		if len(days) > 0 && needsDDL {
			fmt.Fprintln(w, "Run the output of clickmill ddl, so that the metastore drops them too.")
		}
	})
}
