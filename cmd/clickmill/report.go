package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/atomicfile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/report/render"
)

type reportCommand struct {
	warehouseArgument
	From date `placeholder:"D" help:"The first day. Default: so that the range has the warehouse's last 30."`
	To   date `placeholder:"D" help:"The last day. Default: the warehouse's."`

	Where []report.Condition `sep:"none" placeholder:"COLUMN=VALUE" help:"Keep the visits with this site, channel, source, campaign, device, country or the like. Repeats."`

	HTML string `name:"html" placeholder:"FILE" help:"Write the report as one page."`
	SVG  string `name:"svg" placeholder:"FILE" help:"Write the Sankey diagram alone, as a picture."`
	JSON bool   `name:"json" help:"Print the figures as JSON."`

	Start        string   `group:"Paths" placeholder:"PAGE" help:"Follow visits from this page. Default: from their first."`
	Steps        int      `group:"Paths" default:"${steps}" help:"The steps of the Sankey diagram, up to 10."`
	Funnel       []string `group:"Paths" sep:"none" placeholder:"A,B,C" help:"Steps to reach in order within a visit: pages, or event:NAME. Repeats."`
	MinUsers     int64    `group:"Paths" placeholder:"N" help:"Keep the flows of so many users or more. Default: 100, or failing that the top ones."`
	Goal         string   `group:"Paths" placeholder:"PAGE" help:"Show how many visits reach this page or event:NAME, and keep the small flows that lead to it."`
	Top          int      `group:"Paths" default:"${top}" help:"The most rows in the JSON's ranked lists."`
	MinPageviews int64    `group:"Users" placeholder:"N" help:"Keep only users with so many page views in the range."`
	Sample       share    `group:"Users" default:"100%" help:"Keep a stable share of the users."`
	resourceFlags
}

var reportDefaults = map[string]string{"steps": fmt.Sprint(report.DefaultSteps), "top": fmt.Sprint(report.DefaultTop)}

func (*reportCommand) Help() string {
	return `Users are counted exactly over the whole range. It takes no lock, and only reads the warehouse. Example:

    clickmill report warehouse --funnel /,/cart,/checkout,/pay/done --html report.html`
}

func (r *reportCommand) Run(c *console) error {
	if r.HTML == "" && r.SVG == "" && !r.JSON {
		return model.Refusef("say what to make of the report: --html FILE, --svg FILE or --json")
	}
	env, zone, err := r.open(c, r.resourceFlags)
	if err != nil {
		return err
	}
	query := report.Query{
		Where: r.Where, MinUsers: r.MinUsers, Goal: r.Goal, Start: r.Start, Steps: r.Steps, Top: r.Top,
		MinPageViews: r.MinPageviews, Sample: r.Sample.percent(),
	}
	query.From, query.To, err = dayRange(r.From, r.To, zone)
	if err != nil {
		return err
	}
	for _, funnel := range r.Funnel {
		query.Funnels = append(query.Funnels, funnelSteps(funnel))
	}
	return coordinator.Report(c.ctx, env, r.Warehouse, query, func(figures *report.Figures) error {
		return r.write(c, figures)
	})
}

// funnelSteps cuts at commas. A comma in a page's name is typed as \,.
func funnelSteps(funnel string) (steps []string) {
	for step := range strings.SplitSeq(strings.ReplaceAll(funnel, `\,`, "\x00"), ",") {
		steps = append(steps, strings.ReplaceAll(strings.TrimSpace(step), "\x00", ","))
	}
	return steps
}

func (r *reportCommand) write(c *console, figures *report.Figures) error {
	files := []struct {
		flag, path string
		draw       func(io.Writer, *report.Figures) error
	}{
		{"--html", r.HTML, render.HTML},
		{"--svg", r.SVG, render.SVG},
	}
	for _, file := range files {
		if file.path == "" {
			continue
		}
		var content bytes.Buffer
		if err := file.draw(&content, figures); err != nil {
			return err
		}
		if err := writeWhole(file.path, content.Bytes()); err != nil {
			return fmt.Errorf("%s: %w", file.flag, err)
		}
		if !r.JSON {
			fmt.Fprintf(c.stdout, "Wrote %s.\n", escape(file.path, ""))
		}
	}
	if !r.JSON {
		return nil
	}
	out := bufio.NewWriter(c.stdout)
	if err := figures.WriteJSON(out); err != nil {
		return err
	}
	return out.Flush()
}

// writeWhole writes a file, or leaves it as it was. A wrong path is a refusal, and a full disk is not.
func writeWhole(path string, content []byte) error {
	err := atomicfile.Write(path, content)
	for _, wrongPath := range []error{fs.ErrNotExist, fs.ErrPermission, syscall.EISDIR, syscall.ENOTDIR, syscall.EROFS} {
		if errors.Is(err, wrongPath) {
			return model.Refusef("%w", err)
		}
	}
	return err
}
