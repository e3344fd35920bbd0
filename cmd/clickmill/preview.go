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
	} else if len(file.Lines) == 0 {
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
	var rejected []coordinator.LinePreview
	for _, line := range file.Lines {
		is := "no: " + verdictTexts[line.Verdict].is
		switch {
		case line.Reason != "":
			is, rejected = "rejected", append(rejected, line)
		case line.Verdict == rules.PageViewLine:
			is = "yes"
		case line.Verdict == rules.EventLine:
			is = "no: event " + clip(line.Event, 20)
		}
		fmt.Fprintf(w, "  %d\t%s\t%s\t%s\t%s\n", line.Line, line.Time, clip(cmp.Or(line.UID, "-"), 40), is, clip(line.Request, 80))
	}
	for _, line := range file.Lines {
		if line.Properties != "" {
			fmt.Fprintf(w, "  properties of line %d: %s\n", line.Line, clip(line.Properties, 200))
		}
	}
	for _, line := range rejected {
		matched := []rune(line.Matched)
		if len(matched) > 60 {
			matched = append([]rune("…"), matched[len(matched)-59:]...)
		}
		fmt.Fprintf(w, "  line %d: %s\n    %s%s\n    %*s^ stopped matching here\n", line.Line, line.Reason, string(matched), clip(line.Unmatched, 50), len(matched), "")
	}
}

func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
