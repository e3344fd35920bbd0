package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A visitColumn is a column of ods_click_stream_visit that a report can filter on.
type visitColumn struct {
	name  string
	value func(*visits.Attributes) []byte
}

const (
	siteColumn      = "site"
	entryPageColumn = "entry_page"
	exitPageColumn  = "exit_page"
)

var visitColumns = []visitColumn{
	{siteColumn, func(a *visits.Attributes) []byte { return a.Site }},
	{"channel", func(a *visits.Attributes) []byte { return a.Channel }},
	{"source", func(a *visits.Attributes) []byte { return a.Source }},
	{"medium", func(a *visits.Attributes) []byte { return a.Medium }},
	{"campaign", func(a *visits.Attributes) []byte { return a.Campaign }},
	{"term", func(a *visits.Attributes) []byte { return a.Term }},
	{"content", func(a *visits.Attributes) []byte { return a.Content }},
	{"browser", func(a *visits.Attributes) []byte { return a.Browser }},
	{"os", func(a *visits.Attributes) []byte { return a.OS }},
	{"device", func(a *visits.Attributes) []byte { return a.Device }},
	{"country", func(a *visits.Attributes) []byte { return a.Country }},
	{"region", func(a *visits.Attributes) []byte { return a.Region }},
	{"city", func(a *visits.Attributes) []byte { return a.City }},
	{entryPageColumn, func(a *visits.Attributes) []byte { return a.EntryPage }},
	{exitPageColumn, func(a *visits.Attributes) []byte { return a.ExitPage }},
}

// visitColumnNamed returns nil if there is no such column.
func visitColumnNamed(name string) *visitColumn {
	i := slices.IndexFunc(visitColumns, func(c visitColumn) bool { return c.name == name })
	if i < 0 {
		return nil
	}
	return &visitColumns[i]
}

// A Condition asks for the visits with one value in a column. An empty value asks for NULL.
type Condition struct {
	Column, Value string
}

func (c Condition) String() string { return c.Column + "=" + c.Value }

// MarshalText implements encoding.TextMarshaler.
func (c Condition) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText parses COLUMN=VALUE.
func (c *Condition) UnmarshalText(text []byte) error {
	column, value, hasValue := strings.Cut(string(text), "=")
	c.Column = strings.ToLower(strings.TrimSpace(column))
	c.Value = strings.TrimSpace(value)
	if hasValue && visitColumnNamed(c.Column) != nil {
		return nil
	}
	var names []string
	for _, known := range visitColumns {
		names = append(names, known.name)
	}
	return fmt.Errorf("%q is not COLUMN=VALUE, with one of the columns %s", text, strings.Join(names, ", "))
}

// A columnTest holds the conditions on one column, of which a visit must meet any.
type columnTest struct {
	*visitColumn
	values [][]byte
}

// A whereClause holds a query's conditions by column. A visit must pass the test of every column.
type whereClause []*columnTest

func newWhereClause(conditions []Condition) whereClause {
	var clause whereClause
	for _, condition := range conditions {
		test := clause.testOf(condition.Column)
		if test == nil {
			test = &columnTest{visitColumn: visitColumnNamed(condition.Column)}
			clause = append(clause, test)
		}
		forms := []string{condition.Value}
		if test.holdsPages() {
			forms = loggedForms(condition.Value)
		} else if test.name == siteColumn {
			forms = append(forms, strings.TrimPrefix(condition.Value, "www."))
		}
		for _, form := range forms {
			test.values = append(test.values, []byte(form))
		}
	}
	return clause
}

// testOf returns nil if the clause has no condition on the column.
func (w whereClause) testOf(column string) *columnTest {
	for _, test := range w {
		if test.name == column {
			return test
		}
	}
	return nil
}

func (w whereClause) passes(attributes *visits.Attributes) bool {
	for _, test := range w {
		if !test.passes(test.value(attributes)) {
			return false
		}
	}
	return true
}

func (t *columnTest) holdsPages() bool { return t.name == entryPageColumn || t.name == exitPageColumn }

// passes ignores letter case, except in pages.
func (t *columnTest) passes(value []byte) bool {
	equal := bytes.EqualFold
	if t.holdsPages() {
		equal = bytes.Equal
	}
	return slices.ContainsFunc(t.values, func(wanted []byte) bool { return equal(wanted, value) })
}

// refuseUnseenValue returns an error if no visit of the range has any of the values that the query asks of a column.
func (a *Aggregator) refuseUnseenValue() error {
	clause := newWhereClause(a.query.Where)
	seen := make([]bool, len(clause))
	nearest := make([]*suggestions, len(clause))
	for i, test := range clause {
		nearest[i] = newSuggestions(string(test.values[0]))
	}
	a.whereValues.Drain(func(key []byte, counts model.Counts) {
		i, value := key[0], key[1:]
		seen[i] = seen[i] || clause[i].passes(value)
		if len(value) > 0 {
			nearest[i].offer(string(value), counts.Value(0))
		}
	})
	unseen := slices.Index(seen, false)
	if unseen < 0 {
		return nil
	}
	return model.Refusef("--where: no visit from %s to %s has the %s %q. The nearest values that occur: %s",
		a.query.From, a.query.To, clause[unseen].name, cmp.Or(string(clause[unseen].values[0]), "NULL"), nearest[unseen])
}

// FiltersByPlace reports whether the query has a condition on a column that a geo database fills.
func (q *Query) FiltersByPlace() bool {
	return slices.ContainsFunc(q.Where, func(c Condition) bool { return c.Column == "country" || c.Column == "region" || c.Column == "city" })
}
