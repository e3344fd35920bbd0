package logformat

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// A layout says which of a line's fields may fill each role. Fields are numbered
// from 1. Field 0 is always NULL, and stands in for those that a log lacks.
type layout struct {
	names      []string       // of the fields that are known by their position
	columns    []column       // by field number
	candidates [][]candidate  // by target, the best first
	best       [roleCount]int // the first candidate of each role, or 0

	contested        []role // the roles that have several candidates
	attributes       []role // the roles that have a candidate, and that a record keeps as attributes
	hasClientHeaders bool   // a header other than X-Forwarded-For may name the client
}

// A column describes one field.
type column struct {
	name         string
	propertyKey  string // "name":
	roles        []role // those that it may fill, and then is no property
	kept         bool   // --keep-field names it
	holdsObject  bool   // its value may be a JSON object that should be read
	isLocalTime  bool   // its name says that it is not in UTC
	durationUnit time.Duration
}

type candidate struct{ field, rank int }

// newLayout finds the roles among the named fields.
func (f *format) newLayout(names []string) *layout {
	l := &layout{names: names, columns: make([]column, 1, 1+len(names)), candidates: make([][]candidate, int(roleCount)+len(f.extra))}
	for _, name := range names {
		l.add(f, name)
	}
	return l
}

// add appends a field, and returns its number.
func (l *layout) add(f *format, name string) int {
	field := len(l.columns)
	normalized := normalizeName(name)
	bindings := f.bindingsOf(name, normalized)
	l.columns = append(l.columns, column{
		name:        name,
		propertyKey: string(appendJSONString(nil, []byte(name))) + ":",
		kept:        f.kept[normalized],
		holdsObject: f.objects[normalized] && len(bindings) == 0,
		isLocalTime: strings.HasSuffix(normalized, "local"),
	})
	for _, b := range bindings {
		l.addCandidate(b.target, candidate{field, b.rank})
		if b.target >= int(roleCount) {
			continue
		}
		r, c := role(b.target), &l.columns[field]
		l.noteRole(r)
		if !r.staysInProperties() {
			c.roles = append(c.roles, r)
		}
		if r == roleDuration {
			c.durationUnit = durationUnit(name, f.producer)
		}
	}
	return field
}

// addCandidate keeps the candidates sorted. Names break ties, so that the
// order in which a JSON log's keys are met makes no difference.
func (l *layout) addCandidate(target int, added candidate) {
	list := l.candidates[target]
	at, _ := slices.BinarySearchFunc(list, added, func(a, b candidate) int {
		return cmp.Or(a.rank-b.rank, strings.Compare(l.columns[a.field].name, l.columns[b.field].name), a.field-b.field)
	})
	l.candidates[target] = slices.Insert(list, at, added)
}

// noteRole updates the summaries of a role that has got another candidate.
func (l *layout) noteRole(r role) {
	candidates := l.candidates[r]
	l.best[r] = candidates[0].field
	if len(candidates) == 2 {
		l.contested = append(l.contested, r)
	}
	if len(candidates) == 1 && roleTable[r].attribute != 0 {
		l.attributes = append(l.attributes, r)
		slices.Sort(l.attributes)
	}
	if r == roleCFConnectingIP || r == roleTrueClientIP || r == roleRealIP {
		l.hasClientHeaders = true
	}
}

// hasAny reports whether a field may fill one of the roles.
func (l *layout) hasAny(roles ...role) bool {
	return slices.ContainsFunc(roles, func(r role) bool { return l.best[r] != 0 })
}

// knownColumns returns how many of the fields have a role.
func (l *layout) knownColumns() (n int) {
	for _, c := range l.columns {
		if len(c.roles) > 0 {
			n++
		}
	}
	return n
}

// info describes the format that b reads.
func (b *recordBuilder) info(name string) Info {
	l := b.layout
	info := Info{Name: name, NoReferer: !l.hasAny(roleReferer)}
	for r := range roleDetail {
		var names []string
		for _, c := range l.candidates[r] {
			names = append(names, l.columns[c.field].name)
		}
		if len(names) == 0 && b.mayBeCookie(b.given[r]) {
			names = []string{b.given[r]}
		}
		if len(names) > 0 {
			info.Mapping = append(info.Mapping, [2]string{roleTable[r].name, strings.Join(names, ", else ")})
		}
	}
	for i, name := range b.extra {
		if len(l.candidates[int(roleCount)+i]) > 0 || b.mayBeCookie(name) {
			info.Extra = append(info.Extra, name)
		}
	}
	return info
}

// mayBeCookie reports whether name is cookie:NAME, and the log has a Cookie header to take it from.
func (b *recordBuilder) mayBeCookie(name string) bool {
	return strings.HasPrefix(name, cookiePrefix) && b.layout.hasAny(roleCookies)
}

// missingRole explains why lines with this layout are no records of the format. It returns "" if they are.
func (f *format) missingRole(l *layout) string {
	for r, name := range f.given {
		if name != "" && l.best[r] == 0 && roleTable[r].given == inNamedFields && !strings.HasPrefix(name, cookiePrefix) {
			return f.missing(role(r), "column")
		}
	}
	if !l.hasAny(roleTime, roleDate) {
		return f.missing(roleTime, "column")
	}
	if f.producer.kind == model.AccessLog {
		if l.hasAny(rolePage, roleRequestLine) {
			return ""
		}
		return f.missing(rolePage, "column")
	}
	// Rows that say no more than who came and when are page views. If there are other columns, one may be the page.
	saysOnlyWho := l.hasAny(roleUser, roleDevice, roleAddr) && l.knownColumns() == len(l.columns)-1
	if l.hasAny(rolePage, roleEvent) || saysOnlyWho {
		return ""
	}
	return f.missing(rolePage, "column")
}
