package rules

import "github.com/clickmill/clickmill/internal/model"

// A Verdict says what a parsed line is, or names the first test that it fails.
// Its number is stored in Record.Reason, so add new ones at the end.
type Verdict uint8

// The verdicts.
const (
	PageViewLine Verdict = iota
	EventLine
	OtherMethod
	OtherStatus
	Asset
	Download
	Background
	Bot
	Excluded
	NoVisitor
	Verdicts // how many there are
)

var verdictNames = [Verdicts]struct {
	summaryKey string
	reason     []byte
}{
	PageViewLine: {"page_view", nil},
	EventLine:    {"event", nil},
	OtherMethod:  {"other_method", []byte("method")},
	OtherStatus:  {"other_status", []byte("status")},
	Asset:        {"asset", []byte("asset")},
	Download:     {"download", []byte("download")},
	Background:   {"background", []byte("background")},
	Bot:          {"crawler", []byte("bot")},
	Excluded:     {"filtered", []byte("excluded")},
	NoVisitor:    {"no_uid", []byte("no_visitor")},
}

// String returns the verdict's key in the JSON summary of a run.
func (v Verdict) String() string { return verdictNames[v].summaryKey }

// Reason returns the verdict's value in the reason column, or "" for a valid line.
func (v Verdict) Reason() string { return string(verdictNames[v].reason) }

// ReasonText returns the reason column of a record that the rules have been
// applied to. It is nil for a valid line.
func ReasonText(record *model.Record) []byte { return verdictNames[record.Reason].reason }
