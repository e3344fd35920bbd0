// Package render draws a report's figures as one self-contained HTML page.
package render

import (
	"embed"
	"html/template"
	"io"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/report"
)

//go:embed templates
var templateFiles embed.FS

// templates are parsed on first use, so that the other commands do not pay for it.
// Every text from a log reaches the page through html/template, which keeps it text.
var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"comma": humanize.Comma, "counted": Counted, "percent": percent, "duration": duration, "share": share,
		"tooltip": tooltip, "displayName": displayName, "add": addCoords, "widthOf": widthOf,
	}
	return template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "templates/*"))
})

// HTML writes the report as one page that needs no network and has no script.
func HTML(w io.Writer, f *report.Figures) error {
	return templates().ExecuteTemplate(w, "page.html", page{f})
}

// SVG writes the Sankey diagram alone, as a picture.
func SVG(w io.Writer, f *report.Figures) error {
	picture := struct {
		diagram
		Margin coord
	}{page{f}.Diagram(), 24}
	return templates().ExecuteTemplate(w, "picture", picture)
}

// A page is what the templates see: the figures, with methods that arrange them for display.
type page struct{ *report.Figures }
