package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

type previewCommand struct {
	Logs  []string `arg:"" optional:"" sep:"none" help:"Files, folders or globs, local or under s3://bucket/."`
	Input []string `sep:"none" placeholder:"LOGS" help:"The logs, where none are given as arguments."`
	Lines int      `default:"10" help:"Lines to show of each file."`
	Files int      `default:"20" help:"Files to show."`
	JSON  bool     `name:"json" help:"Print JSON."`
	logFlags
}

func (*previewCommand) Help() string {
	return `It takes the flags of run, and writes nothing. Example:

    clickmill preview /var/log/nginx/access.log --uid cookie:sid,addr`
}

func (p *previewCommand) Run(c *console) error {
	env, err := c.environment(resourceFlags{})
	if err != nil {
		return err
	}
	if p.Lines < 1 || p.Files < 1 {
		return model.Refusef("--lines and --files must be 1 or more")
	}
	if len(p.Logs) == 0 {
		p.Logs = p.Input
	}
	logs := p.logs(p.Logs)
	logs.Dates, err = p.dates(&logs.Settings)
	if err != nil {
		return err
	}
	preview, err := coordinator.PreviewLogs(c.ctx, env, logs, p.Files, p.Lines)
	if err != nil {
		return err
	}
	return c.show(p.JSON, preview, func(w io.Writer) {
		for i, file := range preview.Files {
			if i > 0 {
				fmt.Fprintln(w)
			}
			describeFile(w, file)
		}
		if preview.OtherFiles > 0 {
			fmt.Fprintf(w, "\n… and %s more: see --files\n", plural(preview.OtherFiles, "file"))
		}
	})
}

func describeFile(w io.Writer, file coordinator.FilePreview) {
	fmt.Fprintln(w, file.URL)
	if file.Unreadable != "" {
		fmt.Fprintf(w, "  A run would leave it out: %s\n", file.Unreadable)
		return
	}
	if len(file.Lines) == 0 {
		fmt.Fprintln(w, "  It has no records.")
		return
	}
	if len(file.Layers) > 0 {
		fmt.Fprintf(w, "  layers: %s\n", strings.Join(file.Layers, ", "))
	}
	fmt.Fprintf(w, "  format: %s\n", file.Format)
	var fields []string
	for _, pair := range file.Mapping {
		fields = append(fields, pair[0]+"="+pair[1])
	}
	if len(fields) > 0 {
		fmt.Fprintf(w, "  fields: %s\n", strings.Join(fields, ", "))
	}
	fmt.Fprintln(w, "  line\ttime_local\tuid\tpage view\trequest")
	for _, line := range file.Lines {
		fmt.Fprintf(w, "  %d\t%s\t%s\t%s\t%s\n", line.Line, line.Time, clip(cmp.Or(line.UID, "-"), 40), isPageView(line), clip(line.Request, 80))
	}
	for _, line := range file.Lines {
		if line.Properties != "" {
			fmt.Fprintf(w, "  properties of line %d: %s\n", line.Line, clip(line.Properties, 200))
		}
	}
	for _, line := range file.Lines {
		if line.Reason != "" {
			describeReject(w, line)
		}
	}
}

// isPageView answers whether a line is one, and if not, why.
func isPageView(line coordinator.LinePreview) string {
	switch {
	case line.Reason != "":
		return "rejected"
	case line.Verdict == rules.PageViewLine:
		return "yes"
	case line.Verdict == rules.EventLine:
		return "no: event " + clip(line.Event, 20)
	default:
		return "no: " + verdictTexts[line.Verdict].is
	}
}

// describeReject shows a rejected line around the place where it stopped matching.
func describeReject(w io.Writer, line coordinator.LinePreview) {
	const shownBefore, shownAfter = 60, 50
	matched := []rune(line.Matched)
	if len(matched) > shownBefore {
		matched = append([]rune("…"), matched[len(matched)-shownBefore+1:]...)
	}
	fmt.Fprintf(w, "  line %d: %s\n", line.Line, line.Reason)
	fmt.Fprintf(w, "    %s%s\n", string(matched), clip(line.Unmatched, shownAfter))
	fmt.Fprintf(w, "    %*s^ stopped matching here\n", len(matched), "")
}

func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
