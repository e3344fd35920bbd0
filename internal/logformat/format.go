// Package logformat turns the lines of every supported kind of log into model.Records.
//
// A parser splits a line into fields. A layout says which field fills which role,
// such as the time or the page, and a recordBuilder makes the record. A producer
// is the declaration of one program's log: how to know it, and its names for the roles.
package logformat

import (
	"errors"

	"github.com/clickmill/clickmill/internal/model"
)

// Limits on input.
const (
	// MaxLine is the longest record. A longer one is rejected without being held in memory.
	MaxLine = 1 << 20
	// HeadSize is how much of a file Detect needs, unless the file is shorter.
	HeadSize = 64 << 10
	// LongHeadSize takes the place of HeadSize for a file of which NeedsLongHead is true.
	LongHeadSize = MaxLine
)

// Options are the flags that say how to read logs.
type Options struct {
	Format         string            `json:"log_format,omitempty"`
	Fields         map[string]string `json:"fields,omitempty"` // role to name
	Columns        []string          `json:"columns,omitempty"`
	TimeFormat     string            `json:"time_format,omitempty"`
	TrustedProxies []string          `json:"trusted_proxies,omitempty"`
	Extra          []string          `json:"extra,omitempty"`       // settings.Settings.ExtraFields
	KeptFields     []string          `json:"kept_fields,omitempty"` // those of access logs that become properties; * for all
}

// UnknownFormat is the Info.Name of a file whose head is in no known format.
const UnknownFormat = "unknown"

// ErrSkip is what Parse returns for a header, a title, a comment or an empty row.
var ErrSkip = errors.New("not a record")

// A Reject is what Parse returns for a line that it can't read. It holds until the next call.
type Reject struct {
	Reason string
	At     int // the byte of the line at which it stopped matching
	// Columns are the names of the format's fields, if those are known by their position. They must not be changed.
	Columns []string
}

func (r *Reject) Error() string { return r.Reason }

// A Parser reads the lines of one file, in order, on one goroutine.
type Parser interface {
	// Info describes the format.
	Info() Info

	// End returns the index of the newline that ends the first record of data, or
	// -1 if it needs more. With final set, no more will come: the file has ended or
	// data is longer than MaxLine.
	End(data []byte, final bool) int

	// Parse resets r and fills in its fields as logged. The line must not be blank, and must
	// have no line ending, BOM or NUL padding; it is left unchanged. Parse returns nil,
	// ErrSkip, a *Reject, or a refusal that stops the run.
	Parse(line []byte, r *model.Record) error
}

// Info describes the format of a file.
type Info struct {
	Name string
	// Mapping says, for preview, which field of the log fills which role.
	Mapping [][2]string
	// Splittable formats parse a line without having seen those before it.
	Splittable bool
	// Verbatim formats decode nothing, so a printable line gives printable fields.
	Verbatim  bool
	NoReferer bool
	// Extra is those of Options.Extra that the format may hold.
	Extra []string
}
