package tables

import (
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
)

// A Set is some of the tables, in the order of All.
type Set []*Table

// Choose returns the tables that a --tables list selects. An empty list selects
// all, and a list that begins with a removal starts from all.
func Choose(list []string) (Set, error) {
	if len(list) == 0 || strings.HasPrefix(list[0], "-") {
		list = append([]string{"all"}, list...)
	}
	isChosen := map[*Table]bool{}
	for _, item := range list {
		name, isRemoval := strings.CutPrefix(item, "-")
		named := expand(name)
		if len(named) == 0 {
			return nil, model.Refusef("--tables names %q, which is no table: use all, classic, or some of %s", name, strings.Join(registry.Names(), ", "))
		}
		for _, t := range named {
			isChosen[t] = !isRemoval
		}
	}
	chosen := registry.Where(func(t *Table) bool { return isChosen[t] })
	if len(chosen) == 0 {
		return nil, model.Refusef("--tables %s leaves no table to write", strings.Join(list, ","))
	}
	return chosen, nil
}

// ChooseAlike reports whether two --tables lists select the same tables.
func ChooseAlike(a, b []string) bool {
	first, firstErr := Choose(a)
	second, secondErr := Choose(b)
	return firstErr == nil && secondErr == nil && slices.Equal(first, second)
}

func expand(name string) Set {
	switch name {
	case "all":
		return registry
	case "classic":
		return Named(classic...)
	default:
		return Named(name)
	}
}

// Named returns the tables that have these names.
func Named(names ...string) Set {
	return registry.Where(func(t *Table) bool { return slices.Contains(names, t.Name) })
}

// Where returns the tables that pass a test.
func (s Set) Where(test func(*Table) bool) Set {
	var passed Set
	for _, t := range s {
		if test(t) {
			passed = append(passed, t)
		}
	}
	return passed
}

// From returns the tables that are made from an input.
func (s Set) From(input Input) Set {
	return s.Where(func(t *Table) bool { return t.Input == input })
}

// FilledBy returns the tables to which lines of these kinds can give rows.
func (s Set) FilledBy(kinds model.Kinds) Set {
	return s.Where(func(t *Table) bool { return t.IsFilledBy(kinds) })
}

// MemoryOf returns one table's part of the memory that a task has for the whole set.
func (s Set) MemoryOf(t *Table, memory int) int {
	shares := 0
	for _, member := range s {
		shares += member.Memory
	}
	return memory / shares * t.Memory
}

// Has reports whether a table is in the set.
func (s Set) Has(t *Table) bool { return slices.Contains(s, t) }

// Names returns the names of the tables.
func (s Set) Names() []string {
	var names []string
	for _, t := range s {
		names = append(names, t.Name)
	}
	return names
}

// Schemas returns the schemas of the tables.
func (s Set) Schemas() []*table.Schema {
	var schemas []*table.Schema
	for _, t := range s {
		schemas = append(schemas, t.Schema)
	}
	return schemas
}
