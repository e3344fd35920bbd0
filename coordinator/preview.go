package coordinator

import (
	"context"
	"errors"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/jobs/rules"
)

// A Preview is the first lines of some logs, as a run would read them.
type Preview struct {
	Files      []FilePreview `json:"files"`
	OtherFiles int           `json:"other_files"` // that are not shown
}

// A FilePreview is the first lines of one file.
type FilePreview struct {
	URL        string        `json:"url"`
	Layers     []string      `json:"layers,omitempty"` // around the lines, the outermost first
	Format     string        `json:"format"`
	Mapping    [][2]string   `json:"mapping,omitempty"` // roles, and the fields that fill them
	Lines      []LinePreview `json:"lines"`
	Unreadable string        `json:"unreadable,omitempty"`
}

// A LinePreview is a line that was parsed or rejected.
type LinePreview struct {
	Line int64 `json:"line"`

	Verdict    rules.Verdict `json:"-"`
	Is         string        `json:"is"` // the verdict's name, or "rejected"
	Time       string        `json:"time_local,omitempty"`
	UID        string        `json:"uid,omitempty"`
	Request    string        `json:"request,omitempty"`
	Page       string        `json:"page,omitempty"`
	Event      string        `json:"event,omitempty"`
	Properties string        `json:"properties,omitempty"` // a JSON object, as the tables hold it

	Reason string `json:"reason,omitempty"`
	// The text of a rejected line, before and from where it stopped matching.
	Matched   string `json:"matched,omitempty"`
	Unmatched string `json:"unmatched,omitempty"`
}

var errEnough = errors.New("enough lines")

// PreviewLogs reads the first lines of the first files, and writes nothing.
func PreviewLogs(ctx context.Context, env Environment, logs Logs, maxFiles, maxLines int) (*Preview, error) {
	lineRules, err := logs.prepare()
	if err != nil {
		return nil, err
	}
	files, _, err := logs.List(ctx, env.Open)
	if err != nil {
		return nil, err
	}
	reader := source.NewReader(env.Open, &logs.Reading, env.Resources.Memory/4)
	defer reader.Close()
	files, err = expandFirst(ctx, reader, &logs.Selection, files, maxFiles)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, noLogs(logs.Inputs)
	}
	preview := &Preview{OtherFiles: max(len(files)-maxFiles, 0)}
	for _, file := range files[:len(files)-preview.OtherFiles] {
		shown := FilePreview{URL: file.URL, Lines: []LinePreview{}}
		reading, err := reader.Read(ctx, source.Split{File: file}, func(line *source.Line) error {
			if len(shown.Lines) >= maxLines {
				return errEnough
			}
			if line.Record != nil || line.Reject != nil {
				shown.Lines = append(shown.Lines, previewLine(lineRules, line))
			}
			return nil
		})
		if unreadable, ok := errors.AsType[*source.Unreadable](err); ok {
			shown.Unreadable = unreadable.Reason
		} else if err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
		shown.Layers = reading.Layers
		shown.Format = reading.Info.Name
		shown.Mapping = reading.Info.Mapping
		preview.Files = append(preview.Files, shown)
	}
	return preview, nil
}

func previewLine(lineRules *rules.Rules, line *source.Line) LinePreview {
	if reject := line.Reject; reject != nil {
		redactor := lineRules.Redactor()
		text := redactor.Line(line.Text, reject.Columns)
		// Redaction may have moved the place where the line stopped matching.
		matched := line.Text[:min(max(reject.At, 0), len(line.Text))]
		at := min(len(redactor.Line(matched, nil)), len(text))
		return LinePreview{
			Line: line.Number, Is: "rejected", Reason: string(redactor.Line([]byte(reject.Reason), nil)),
			Matched: string(model.AppendClean(nil, text[:at])), Unmatched: string(model.AppendClean(nil, text[at:])),
		}
	}
	r := line.Record
	verdict := lineRules.Apply(r)
	return LinePreview{
		Line: line.Number, Verdict: verdict, Is: verdict.String(), Time: time.Unix(r.Clock(), 0).UTC().Format(time.DateTime),
		UID: string(r.UID), Request: string(r.Request), Page: string(lineRules.Page(r)), Event: string(r.Event),
		Properties: string(r.Attributes.Get(model.Properties)),
	}
}

// expandFirst replaces the archives among the first files by their members, until it has enough files. It opens each of those.
func expandFirst(ctx context.Context, reader *source.Reader, selection *source.Selection, files []source.File, enough int) ([]source.File, error) {
	var expanded []source.File
	for len(files) > 0 && len(expanded) < enough {
		archive, err := reader.ListArchive(ctx, files[0])
		switch {
		case err != nil:
			return nil, err
		case archive == nil:
			expanded = append(expanded, files[0])
		default:
			expanded = append(expanded, selection.MembersOf(archive)...)
		}
		files = files[1:]
	}
	return append(expanded, files...), nil
}
