package wrapper

import (
	"bytes"
	"slices"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
)

const (
	// maxWrappers is how many may lie around one line.
	maxWrappers = 3
	// firstLines is how many lines are searched for the outermost wrapper. It is all that a plain log pays.
	firstLines = 16
	// dockerPartSize is the size at which Docker cuts a line.
	dockerPartSize = 16 << 10
)

// modes are tried in this order, until lines parse.
var modes = []mode{
	{onlyProgram: "heroku", addsTime: true}, // its router has the client's address, which the app's own log lacks
	{},
	{addsTime: true},
	{readsStderr: true}, // Caddy, for one, logs its requests there
}

// Detect returns the parser of a file whose lines are wrapped, or nil if they are not. Head is the file's start.
//
// The look of a line is not enough: an ELB log begins with a time too, and
// an event may have a field "message". So the lines inside must also parse.
func Detect(head []byte, options *logformat.Options) (*Parser, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	head = logformat.TrimHead(head)
	d := detector{options: options, head: head, newline: logformat.NewlineOf(head)}
	if p := d.search(nil); p != nil {
		return p, nil
	}
	// Nothing parses. The head may be all start-up messages, or in an unknown format.
	// Unwrap it anyway, so that later lines can parse and errors are about the line inside.
	if d.likeliest == nil || d.tryUnwrapped().parsed > 0 {
		return nil, nil
	}
	p, _ := d.try(d.likeliest, mode{})
	return p, nil
}

type detector struct {
	options   *logformat.Options
	head      []byte
	newline   byte
	likeliest []*wrapper // by the look of most lines
}

// search returns the parser for the longest chain that begins with the given
// one and has a log inside, or nil if there is none.
func (d *detector) search(chain []*wrapper) *Parser {
	if len(chain) == maxWrappers {
		return nil
	}
	for _, w := range wrappers {
		longer := append(slices.Clip(chain), w)
		wrapped, all := d.countWrapped(longer)
		isMost := 2*wrapped >= all
		if wrapped == 0 || w.isShipper && !isMost {
			continue
		}
		if isMost && !w.isShipper && slices.Equal(chain, d.likeliest) {
			d.likeliest = longer
		}
		if p := d.search(longer); p != nil {
			return p
		}
		for _, m := range modes {
			p, inside := d.try(longer, m)
			if inside.parsed > 0 && d.isBetter(longer, inside) {
				return p
			}
		}
	}
	return nil
}

// countWrapped returns how many lines have all the wrappers of a chain, and how many it looked at.
func (d *detector) countWrapped(chain []*wrapper) (wrapped, all int) {
	p := Parser{chain: chain, newline: d.newline}
	for text := range logformat.Records(d.head, d.lineEnd) {
		isWrapped := p.unwrap(text) == len(chain)
		// Shippers use Docker's keys without its newline, so their lines look partial. Real parts are at least dockerPartSize.
		if isWrapped && (!p.line.isPartial || len(text) >= dockerPartSize) {
			wrapped++
		}
		all++
		if len(chain) == 1 && all == firstLines {
			break
		}
	}
	return wrapped, all
}

func (d *detector) lineEnd(data []byte, _ bool) int { return bytes.IndexByte(data, d.newline) }

// A trial is what became of the head's lines, read in one way.
type trial struct {
	parsed       int
	hasRequests  bool // some are of an access log
	hasVisitors  bool
	roles        int
	needsHeaders bool
}

func newTrial(info logformat.Info) trial {
	return trial{roles: len(info.Mapping), needsHeaders: !info.Splittable}
}

// add counts the outcome of parsing a line, and reports whether it is a record.
func (t *trial) add(r *model.Record, err error) bool {
	if err != nil && !model.IsRefusal(err) { // a refusal asks how to read the record's date
		return false
	}
	t.parsed++
	t.hasRequests = t.hasRequests || err == nil && r.Kind == model.AccessLog
	t.hasVisitors = t.hasVisitors || len(r.User)+len(r.Device)+len(r.Addr) > 0
	return true
}

// isBetter reports whether to take off the last wrapper of a chain. The lines may parse both with and without it.
func (d *detector) isBetter(chain []*wrapper, inside trial) bool {
	var outside trial
	if len(chain) == 1 {
		outside = d.tryUnwrapped()
	} else {
		_, outside = d.try(chain[:len(chain)-1], mode{})
	}
	switch {
	case outside.parsed == 0:
		return true
	case outside.needsHeaders && d.newline == '\n': // the wrapper may be a table's first column
		return inside.roles > outside.roles
	default: // an event of a visitor stays that, whatever its fields hold
		return inside.hasRequests || !outside.hasVisitors
	}
}

func (d *detector) tryUnwrapped() trial {
	parser := d.parserOf(d.head)
	result := newTrial(parser.Info())
	var r model.Record
	for text := range logformat.Records(d.head, parser.End) {
		result.add(&r, parser.Parse(text, &r))
	}
	return result
}

// try returns a new parser for a chain and a mode, and what becomes of the lines that have all its wrappers.
func (d *detector) try(chain []*wrapper, m mode) (*Parser, trial) {
	p := &Parser{chain: chain, mode: m, newline: d.newline, programs: map[string]bool{}}
	var innerHead []byte
	for record := range logformat.Records(d.head, p.End) {
		p.unwrap(record)
		if p.isLog() {
			innerHead = append(innerHead, p.line.text...)
			innerHead = append(innerHead, '\n')
		}
	}
	inner := d.parserOf(innerHead)
	result := newTrial(inner.Info())
	isKnown := inner.Info().Name != logformat.UnknownFormat
	var r model.Record
	for record := range logformat.Records(d.head, p.End) {
		isWrapped := p.unwrap(record) == len(chain)
		isRecord := false
		if isKnown && p.isLog() {
			err := inner.Parse(p.line.text, &r) // even an unwrapped line may be a table's header
			if isWrapped {
				isRecord = result.add(&r, err)
			}
		}
		if isRecord {
			p.programs[string(p.line.program)] = true
		}
		// The first record names the wrappers or, if there is none, the first line.
		if isRecord && result.parsed == 1 || isWrapped && p.Names == nil {
			p.Names = d.namesOf(chain, record)
		}
	}
	p.inner = inner
	if result.needsHeaders { // inner has read on past them
		p.inner = d.parserOf(innerHead)
	}
	p.skipsMessages = slices.ContainsFunc(chain, func(w *wrapper) bool {
		return w.ofContainer || w.hasMessages && result.parsed > 0
	})
	return p, result
}

func (d *detector) parserOf(head []byte) logformat.Parser {
	parser, _ := logformat.Detect(head, d.options) // it fails only on options, and those have been checked
	return parser
}

// namesOf returns the names of the wrappers around a record.
func (d *detector) namesOf(chain []*wrapper, record []byte) []string {
	names := make([]string, len(chain))
	for i := range chain {
		p := Parser{chain: chain[:i+1], newline: d.newline}
		p.unwrap(record)
		names[i] = p.line.wrapper
	}
	return names
}
