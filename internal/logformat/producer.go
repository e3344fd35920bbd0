package logformat

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// A producer declares the log that one program or service writes: how to know
// it, and which field fills which role. To support another, add an entry to
// accessProducers or to eventProducers.
type producer struct {
	name  string
	flags string // the names that --log-format takes for it
	kind  model.Kind

	// A producer is known by one of these two.
	//
	// A syntax splits the lines of a format with fixed fields. A line that parses is the producer's.
	syntax syntax
	// A signature is for logs that name their fields: JSON, tables with a header, and W3C.
	// A record is the producer's if it has all of these names. "a|b" stands for either name.
	signature string

	// roles come before the usual names of the kind of log, which apply too.
	roles   roleNames
	ignored string // usual names that mean something else here
	objects string // fields that hold JSON, besides those that roles reach into
	// keyValueLists are fields like [{"key":"a","value":{"string_value":"b"}}], to be read as {"a":"b"}.
	keyValueLists string

	utc             bool          // a time with no offset is in UTC
	durationUnit    time.Duration // of a duration whose name and value give none; milliseconds if zero
	durationIsSum   bool          // the fields of roleDuration are parts, not alternatives
	absoluteURLs    bool          // request lines hold the site's own scheme and host
	encodesAgent    bool          // spaces in the agent are logged as %20 or +
	ignoresPathCase bool
	omitsEmptyKeys  bool // a line lacks the keys of the headers that its request lacked
	// messages matches the lines that the producer writes about itself, which are skipped.
	messages *regexp.Regexp

	// prepare may change the fields before a record is built of them, or skip or reject the line.
	prepare func(b *recordBuilder, line []byte) error
	// finish may change the record.
	finish func(b *recordBuilder, r *model.Record)
}

// A syntax returns a new parser for a format.
type syntax func(*format) lineParser

// nginxSyntax returns the syntax of a format that is written with nginx's variables.
func nginxSyntax(logFormat string) syntax {
	compile := sync.OnceValue(func() syntax { return templateSyntax(mustCompile(logFormat)) })
	return func(f *format) lineParser { return compile()(f) }
}

// allProducers are in the order in which they are tried. The two that have neither a syntax nor a signature take what is left.
var allProducers = slices.Concat([]*producer{appLog}, accessProducers, eventProducers, []*producer{otherAccessLog, otherEventLog})

var (
	otherAccessLog = &producer{name: "access log"}
	otherEventLog  = &producer{name: "events", kind: model.EventLog}
)

// namesItsFields is true of the producers of JSON and of tables with a header.
func (p *producer) namesItsFields() bool { return p.syntax == nil }

func (p *producer) usualNames() roleNames {
	switch p.kind {
	case model.AccessLog:
		return usualAccessNames
	case model.EventLog:
		return usualEventNames
	default:
		return nil
	}
}

// takesField reports whether --field ROLE=NAME applies to the producer's logs.
func (p *producer) takesField(r role, name string) bool {
	switch {
	case p.kind == model.AppLog:
		return strings.HasPrefix(name, "common.") || r == roleReceived
	case p.namesItsFields():
		return true
	default:
		return roleTable[r].given == inAllLogs
	}
}

// displayName returns the name of the producer's log in a notation such as JSON or CSV.
func (p *producer) displayName(notation string) string {
	if p.signature == "" {
		return notation + " " + p.name
	}
	return p.name + " " + notation
}

// signatures holds each producer's signature as normalized names: a record needs one name of each group.
var signatures = sync.OnceValue(func() map[*producer][][]string {
	all := map[*producer][][]string{}
	for _, p := range allProducers {
		for group := range strings.FieldsSeq(p.signature) {
			names := strings.Split(group, "|")
			for i := range names {
				names[i] = normalizeName(names[i])
			}
			all[p] = append(all[p], names)
		}
	}
	return all
})

// A nameSet holds the normalized names of a record's fields.
type nameSet map[string]bool

func newNameSet(names []string) nameSet {
	set := make(nameSet, len(names))
	for _, name := range names {
		set[normalizeName(name)] = true
	}
	return set
}

// hasSignatureOf is true for a producer with no signature.
func (s nameSet) hasSignatureOf(p *producer) bool {
	for _, group := range signatures()[p] {
		if !slices.ContainsFunc(group, func(name string) bool { return s[name] }) {
			return false
		}
	}
	return true
}

// A format is a producer under the flags of a run. Parsers share it.
type format struct {
	producer *producer
	*config
	*mapping

	layoutOnce sync.Once
	fixed      *layout
}

// fixedLayout returns the layout of a format whose lines always have the same fields.
func (f *format) fixedLayout(names func() []string) *layout {
	f.layoutOnce.Do(func() { f.fixed = f.newLayout(names()) })
	return f.fixed
}
