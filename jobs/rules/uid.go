package rules

import (
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/urls"
)

// A uidRule is --uid: choices in order, each of one or more fields.
type uidRule struct {
	choices [][]func(*model.Record) []byte
	joined  []byte
}

func newUIDRule(choices []string) (uidRule, error) {
	var rule uidRule
	for _, choice := range choices {
		var fields []func(*model.Record) []byte
		for name := range strings.SplitSeq(choice, "+") {
			if name == "" || strings.HasSuffix(name, ":") {
				return rule, model.Refusef("--uid %q lacks a field's name: write it like cookie:sid,user,addr+agent", strings.Join(choices, ","))
			}
			fields = append(fields, uidField(name))
		}
		rule.choices = append(rule.choices, fields)
	}
	return rule, nil
}

func uidField(name string) func(*model.Record) []byte {
	if field := settings.UIDField(name); field != nil {
		return field
	}
	if parameter, found := strings.CutPrefix(name, "query:"); found {
		return func(r *model.Record) []byte { return urls.QueryValue(urls.Query(r.Request), parameter) }
	}
	return func(r *model.Record) []byte { return r.ExtraValue(name) }
}

// of returns the first choice whose fields all have values. Failing that, it
// takes the first where some do: addr+agent still tells a client with no agent.
func (u *uidRule) of(r *model.Record) []byte {
	partial := -1
	for i, fields := range u.choices {
		switch uid, values := u.join(fields, r); {
		case values == len(fields):
			return uid
		case values > 0 && partial < 0:
			partial = i
		}
	}
	if partial < 0 {
		return nil
	}
	uid, _ := u.join(u.choices[partial], r)
	return uid
}

func (u *uidRule) join(fields []func(*model.Record) []byte, r *model.Record) (uid []byte, values int) {
	for i, field := range fields {
		text := field(r)
		if len(text) > 0 && string(text) != "-" && string(text) != `""` {
			values++
		}
		if i == 0 {
			uid = text
		} else {
			u.joined = append(append(append(u.joined[:0], uid...), '|'), text...)
			uid = u.joined
		}
	}
	return uid, values
}
