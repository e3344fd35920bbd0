package logformat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A glossary says what the fields of one kind of log mean, under the flags given.
type glossary struct {
	usual  vocabulary
	mapped [roleCount]string // by --field
	extra  []string

	parents map[string]bool // the plainNames of the JSON objects that hold any of these
}

// extraPrefixes are what logs put before the name of a header or of a device's
// property, and --uid need not. nginx's $cookie_sid has the plainName of cookie:sid.
var extraPrefixes = []string{"", "http_", "cs-", "request.headers.", "common."}

func newGlossary(usual vocabulary, mapped [roleCount]string, extra []string) glossary {
	g := glossary{usual, mapped, extra, map[string]bool{}}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(usual)), mapped[:], extra, extraPrefixes) {
		for i := range name {
			if name[i] == '.' {
				g.parents[plainName(name[:i])] = true
			}
		}
	}
	return g
}

// lacks says that no column, or no key, has a role that is needed.
func (g *glossary) lacks(r role, field string) string {
	switch {
	case g.mapped[r] != "":
		return fmt.Sprintf("there is no %s %q, which --field gives as the %s", field, g.mapped[r], roleNames[r])
	case r == rolePage:
		return "no " + field + " is known as the page or the event's type: name one with --field page=NAME or --field event=NAME"
	default:
		return "no " + field + " is known as the time: name it with --field time=NAME"
	}
}

// A binding sends a field to a slot: a role, or roleCount+i for the ith extra field.
type binding struct{ slot, rank int }

// bind returns the slots that the field called name may fill.
func (g *glossary) bind(name string) []binding {
	var bindings []binding
	plain := plainName(name)
	match := func(slot int, wanted string, rank int) bool {
		if wanted == name {
			bindings = append(bindings, binding{slot, 2 * rank})
		} else if plain != "" && plainName(wanted) == plain {
			bindings = append(bindings, binding{slot, 2*rank + 1})
		}
		return len(bindings) > 0
	}
	taken := false
	for role, wanted := range g.mapped {
		taken = wanted != "" && match(role, wanted, 0) || taken
	}
	// A field that --field gives to one role does not keep its usual one too.
	if m, ok := g.usual[plain]; ok && !taken && g.mapped[m.role] == "" {
		bindings = append(bindings, binding{int(m.role), m.rank})
	}
	for i, wanted := range g.extra {
		for rank, prefix := range extraPrefixes {
			match(int(roleCount)+i, prefix+wanted, rank)
		}
	}
	return bindings
}

// A layout says which cell of a row fills each slot. Cell 0 is always NULL.
type layout struct {
	names []string // of cells 1 and up
	role  [roleCount]int
	extra []int
	// otherUsers stand in, the likeliest first, where the user has no value: anonymous_id for user_id.
	otherUsers []int
}

// layOut finds the roles among the named fields.
func (g *glossary) layOut(names []string) *layout {
	cells := make([]int, int(roleCount)+len(g.extra))
	ranks, users := make([]int, len(cells)), map[int]int{}
	for i, name := range names {
		for _, b := range g.bind(name) {
			if cells[b.slot] == 0 || b.rank < ranks[b.slot] {
				cells[b.slot], ranks[b.slot] = i+1, b.rank
			}
			if b.slot == int(roleUser) {
				users[i+1] = b.rank
			}
		}
	}
	delete(users, cells[roleUser])
	others := slices.SortedFunc(maps.Keys(users), func(a, b int) int { return cmp.Or(users[a]-users[b], a-b) })
	return &layout{names: names, role: [roleCount]int(cells), extra: cells[roleCount:], otherUsers: others}
}

func (l *layout) has(roles ...role) bool {
	for _, role := range roles {
		if l.role[role] != 0 {
			return true
		}
	}
	return false
}

// known returns how many roles the fields fill.
func (l *layout) known() (n int) {
	for _, cell := range l.role {
		n += min(cell, 1)
	}
	return n
}

// info describes a format with this layout.
func (l *layout) info(name string, extra []string) Info {
	info := Info{Name: name, NoReferer: !l.has(roleReferer)}
	for role, cell := range l.role {
		if cell != 0 {
			info.Mapping = append(info.Mapping, [2]string{roleNames[role], l.names[cell-1]})
		}
	}
	for i, field := range extra {
		if l.extra[i] != 0 || strings.HasPrefix(field, cookiePrefix) && l.has(roleCookies) {
			info.Extra = append(info.Extra, field)
		}
	}
	return info
}
