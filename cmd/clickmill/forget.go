package main

import (
	"fmt"
	"io"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
)

type forgetCommand struct {
	warehouseArgument
	peopleFlags
	DryRun bool     `help:"Count what would be erased of those people, and write nothing."`
	File   []string `sep:"none" placeholder:"NAME" help:"A file to dismiss if it was left out, or else to withdraw the lines of. Repeats."`
	JSON   bool     `name:"json" help:"Print the summary as JSON."`
	lockFlags
	resourceFlags
	executorFlags
}

func (*forgetCommand) Help() string {
	return `The tables become what they would be without those people's lines, or without the file. Erasing people can't be undone. Examples:

    clickmill forget warehouse --uid 4711 --dry-run
    clickmill forget warehouse --list requests.txt
    clickmill forget warehouse --file /var/log/nginx/staging.log`
}

func (f *forgetCommand) Run(c *console) error {
	env, err := c.environment(f.resourceFlags)
	if err != nil {
		return err
	}
	switch {
	case len(f.File) == 0 && !f.areGiven():
		return model.Refusef("say what to forget: people with --uid, --addr or --list, or a file with --file")
	case len(f.File) == 0:
		return f.forgetPeople(c, env)
	case f.areGiven() || f.DryRun || f.Executor != "local":
		return model.Refusef("--uid, --addr, --list, --dry-run and --executor are for forgetting people, and don't go with --file")
	default:
		return f.forgetFiles(c, env)
	}
}

func (f *forgetCommand) forgetPeople(c *console, env coordinator.Environment) error {
	people, err := f.people()
	if err != nil {
		return err
	}
	options := coordinator.ForgetOptions{Warehouse: f.Warehouse, DryRun: f.DryRun, Lock: f.options()}
	for _, person := range people {
		options.People = append(options.People, person.Person)
	}
	if !f.DryRun {
		options.Executor, err = f.executor(c, env, f.Memory)
		if err != nil {
			return err
		}
	}
	progress := c.newProgress(env.Log)
	options.Progress = progress
	receipt, err := coordinator.ForgetPeople(c.ctx, env, options)
	progress.close()
	if err != nil {
		return err
	}
	for _, number := range receipt.NotFound {
		env.Log.Warn("the warehouse has nothing of this person: check the spelling", "given_as", people[number-1].place)
	}
	return c.show(f.JSON, receipt, func(w io.Writer) { describeErasure(w, receipt) })
}

func describeErasure(w io.Writer, r *coordinator.ErasureReceipt) {
	people := "1 person"
	if r.People != 1 {
		people = fmt.Sprint(r.People, " people")
	}
	if r.DryRun {
		fmt.Fprintf(w, "Would erase %s from %s.\n", people, r.Warehouse)
	} else {
		fmt.Fprintf(w, "Erased %s from %s at %s.\n", people, r.Warehouse, r.At.Format(time.RFC3339))
	}
	fmt.Fprintf(w, "  lines\t%d\n", r.Lines)
	fmt.Fprintf(w, "  rejected lines\t%d\n", r.RejectedLines)
	fmt.Fprintf(w, "  days\t%d\n", len(r.Days))
	fmt.Fprintf(w, "  stitched devices\t%d\n", r.Devices)
	fmt.Fprintf(w, "  people not found\t%d\n", len(r.NotFound))
	if r.DryRun {
		return
	}
	if len(r.PublishedDays) > 0 {
		fmt.Fprintf(w, "Published %s to %s.\n", daysText(r.PublishedDays), r.Warehouse)
	}
	if r.OldVersions > 0 {
		fmt.Fprintf(w, "Deleted %s of objects from the bucket.\n", plural(r.OldVersions, "old version"))
	}
	fmt.Fprintln(w, "Runs will skip their lines that are dated up to now. The logs themselves, backups and copies still have them.")
}

func (f *forgetCommand) forgetFiles(c *console, env coordinator.Environment) error {
	receipt, err := coordinator.ForgetFiles(c.ctx, env, f.Warehouse, f.File, f.options())
	if err != nil {
		return err
	}
	return c.show(f.JSON, receipt, func(w io.Writer) {
		for _, file := range receipt.Files {
			describeForgotten(w, file)
		}
		if len(receipt.Days) > 0 {
			fmt.Fprintf(w, "Published %s to %s.\n", daysText(receipt.Days), receipt.Warehouse)
		}
	})
}

func describeForgotten(w io.Writer, file reconcile.Forgotten) {
	if file.Dismissed {
		fmt.Fprintf(w, "Dismissed %s, which was left out. A run that lists it tries it again, unless --exclude passes over it.\n", file.URL)
	} else {
		fmt.Fprintf(w, "Withdrew %s of %s. Runs pass over that file until it changes or is renamed.\n", plural(file.Lines, "line"), file.URL)
	}
	if file.StillLoaded {
		fmt.Fprintln(w, "  The lines that earlier runs read from it stay. To withdraw them, forget it again.")
	}
	if file.AlsoIn != "" {
		fmt.Fprintf(w, "  The lines that %s has too stay. To withdraw them, forget that file as well.\n", file.AlsoIn)
	}
	for _, url := range file.ToReadAgain {
		fmt.Fprintf(w, "  %s was stored only as the start of it. The next run that lists that file reads it again.\n", url)
	}
}
