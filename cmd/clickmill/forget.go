package main

import (
	"fmt"
	"io"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/reconcile"
)

type forgetCommand struct {
	warehouseArgument
	File []string `required:"" sep:"none" placeholder:"NAME" help:"A file to dismiss if it was left out, or else to withdraw the lines of. Repeats."`
	JSON bool     `name:"json" help:"Print the summary as JSON."`
	lockFlags
	resourceFlags
}

func (*forgetCommand) Help() string {
	return `The tables become what they would be without the file. Example:

    clickmill forget warehouse --file /var/log/nginx/staging.log`
}

func (f *forgetCommand) Run(c *console) error {
	env, err := c.environment(f.resourceFlags)
	if err != nil {
		return err
	}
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
