package logformat

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/clickmill/clickmill/internal/model"
)

const cookiePrefix = "cookie:"

// normalizeName keeps the letters and digits of a name, in lower case, so that
// "User ID", user_id, userId and user.id are one name. It also keeps the $ of
// properties.$os, with which trackers mark their own properties.
func normalizeName(name string) string {
	normalized := strings.Map(func(r rune) rune {
		if r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, strings.TrimPrefix(name, "$"))
	if normalized == "" {
		return name
	}
	return normalized
}

// A binding says that a field may fill a target. A target is a role, or
// roleCount+i for the ith of Options.Extra. Of several fields, the lowest rank wins.
type binding struct {
	target int
	rank   int
	name   string // as it was declared
}

// The first rank of the names from each origin.
const (
	givenRank    = 0
	producerRank = 1
	usualRank    = 100
)

// A mapping says what the fields of one producer mean, under the flags of the run.
// Its maps are keyed by normalized names.
type mapping struct {
	bindings map[string][]binding
	given    [roleCount]string // the names from --field that apply to this producer
	objects  map[string]bool   // the JSON objects whose members may have a meaning
	kept     map[string]bool   // the fields that --keep-field names
	keepsAll bool              // every field that fills no role is a property
}

// flagPrefixes are what logs put before a name, and --uid, --field and --keep-field need not.
var flagPrefixes = []string{"", "http_", "cs-", "request.headers.", "RequestHeaders.", "common."}

func newMapping(p *producer, c *config) *mapping {
	m := &mapping{bindings: map[string][]binding{}, objects: map[string]bool{}, kept: map[string]bool{}}
	for r, name := range c.fieldFlags {
		if name != "" && p.takesField(role(r), name) {
			m.given[r] = name
		}
	}

	// A name has the meaning of the first of these to mention it: --field, the producer, the usual names.
	taken := map[string]bool{}
	for r, name := range m.given {
		if name == "" {
			continue
		}
		m.bind(r, givenRank, name)
		if p.namesItsFields() {
			taken[normalizeName(name)] = true
		} else {
			m.bind(r, givenRank, "http_"+name)
			m.bind(r, givenRank, "sent_http_"+name)
		}
	}
	m.bindRoles(p, p.roles, producerRank, taken)
	for name := range strings.FieldsSeq(p.ignored) {
		taken[normalizeName(name)] = true
	}
	m.bindRoles(p, p.usualNames(), usualRank, taken)

	for i, name := range c.extra {
		for rank, prefix := range flagPrefixes {
			m.bind(int(roleCount)+i, rank, prefix+name)
		}
	}
	for name := range strings.FieldsSeq(p.objects) {
		m.objects[normalizeName(name)] = true
	}
	m.keepsAll = p.kind != model.AccessLog
	for _, name := range c.keptFields {
		m.keep(p, name)
	}
	return m
}

// bindRoles binds the names that are not taken yet, and marks them as taken.
func (m *mapping) bindRoles(p *producer, names roleNames, firstRank int, taken map[string]bool) {
	var bound []string
	for r, list := range names {
		if m.given[r] != "" && p.namesItsFields() {
			continue // only the field that --field names fills the role
		}
		for i, name := range strings.Fields(list) {
			if normalized := normalizeName(name); !taken[normalized] {
				m.bind(int(r), firstRank+i, name)
				bound = append(bound, normalized)
			}
		}
	}
	for _, name := range bound {
		taken[name] = true
	}
}

func (m *mapping) bind(target, rank int, name string) {
	normalized := normalizeName(name)
	m.bindings[normalized] = append(m.bindings[normalized], binding{target, rank, name})
	m.addObjectsOf(name)
}

func (m *mapping) keep(p *producer, name string) {
	switch {
	case p.kind != model.AccessLog:
	case name == "*":
		m.keepsAll = true
	default:
		for _, prefix := range flagPrefixes {
			m.kept[normalizeName(prefix+name)] = true
			m.addObjectsOf(prefix + name)
		}
	}
}

// addObjectsOf adds a and a.b for the path a.b.c.
func (m *mapping) addObjectsOf(path string) {
	for i := range path {
		if path[i] == '.' {
			m.objects[normalizeName(path[:i])] = true
		}
	}
}

func (m *mapping) hasProperties() bool { return m.keepsAll || len(m.kept) > 0 }

// bindingsOf returns a binding for each target that a field may fill. A field
// that is named exactly as declared ranks just before one that is only like it.
func (m *mapping) bindingsOf(name, normalized string) (bindings []binding) {
	for _, b := range m.bindings[normalized] {
		b.rank *= 2
		if b.name != name {
			b.rank++
		}
		same := slices.IndexFunc(bindings, func(other binding) bool { return other.target == b.target })
		if same < 0 {
			bindings = append(bindings, b)
		} else if b.rank < bindings[same].rank {
			bindings[same] = b
		}
	}
	return bindings
}

// missing explains that no field fills a role that is needed. The noun is "column" or "key".
func (m *mapping) missing(r role, noun string) string {
	switch {
	case m.given[r] != "":
		return fmt.Sprintf("there is no %s %q, which --field gives as the %s", noun, m.given[r], roleTable[r].name)
	case r == rolePage:
		return "no " + noun + " is known as the page or the event's type: name one with --field page=NAME or --field event=NAME; " +
			"an access log also needs its status, as status or by --field status=NAME"
	default:
		return "no " + noun + " is known as the time: name it with --field time=NAME"
	}
}

var accessRoles = sync.OnceValue(func() map[string]role {
	roles := map[string]role{}
	for r, names := range usualAccessNames {
		for name := range strings.FieldsSeq(names) {
			roles[normalizeName(name)] = r
		}
	}
	return roles
})

// accessRole returns the usual role of an access log's field, or noRole.
func accessRole(name string) role {
	if r, known := accessRoles()[normalizeName(name)]; known {
		return r
	}
	return noRole
}
