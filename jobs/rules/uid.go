package rules

import (
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/urls"
)

// A uidRule is --uid: a list of choices, of which the first that has a value counts.
type uidRule struct {
	choices    []uidChoice
	parameters []string // the query parameters among the fields
	extra      []string // the fields that parsers keep in Record.Extra
	joined     []byte   // a buffer
}

// A uidChoice is one field, or several that were joined with "+".
type uidChoice []func(*model.Record) []byte

func newUIDRule(s *settings.Settings) (uidRule, error) {
	rule := uidRule{parameters: s.UIDParameters(), extra: s.ExtraFields()}
	for _, written := range s.UID {
		var choice uidChoice
		for name := range strings.SplitSeq(written, "+") {
			if name == "" || strings.HasSuffix(name, ":") {
				return rule, model.Refusef("--uid %q lacks a field's name: write it like cookie:sid,user,addr+agent", strings.Join(s.UID, ","))
			}
			choice = append(choice, uidField(name))
		}
		rule.choices = append(rule.choices, choice)
	}
	return rule, nil
}

func uidField(name string) func(*model.Record) []byte {
	switch name {
	case "user", "remote_user":
		return userOrDevice
	case "addr", "remote_addr":
		return AddrID
	}
	if field := settings.UIDField(name); field != nil {
		return field
	}
	if parameter, found := strings.CutPrefix(name, "query:"); found {
		return func(r *model.Record) []byte { return CleanID(urls.QueryValue(urls.Query(r.Request), parameter)) }
	}
	return func(r *model.Record) []byte { return CleanID(r.ExtraValue(name)) }
}

// userOrDevice returns an empty field as it was logged, so that "user+addr" keeps its "-".
func userOrDevice(r *model.Record) []byte {
	if r.Device == nil && isEmpty(r.User) {
		return r.User
	}
	if user := User(r); user != nil {
		return user
	}
	return Device(r)
}

// LoggedUID returns the uid that a line would have without --anonymize. It is valid until the next call, or Apply.
func (r *Rules) LoggedUID(record *model.Record) []byte { return r.uid.of(record) }

// of returns the first choice whose fields all have values. Failing that, it takes
// the first where some do, so that addr+agent still identifies a client with no agent.
func (u *uidRule) of(r *model.Record) []byte {
	var partial uidChoice
	for _, choice := range u.choices {
		uid, values := u.join(choice, r)
		if values == len(choice) {
			return uid
		}
		if values > 0 && partial == nil {
			partial = choice
		}
	}
	uid, _ := u.join(partial, r)
	return uid
}

// join returns the fields of a choice with "|" between them, and how many of them have values.
func (u *uidRule) join(choice uidChoice, r *model.Record) (uid []byte, values int) {
	for i, field := range choice {
		text := field(r)
		if !isEmpty(text) {
			values++
		}
		if i == 0 {
			uid = text
			continue
		}
		u.joined = append(u.joined[:0], uid...)
		u.joined = append(u.joined, '|')
		u.joined = append(u.joined, text...)
		uid = u.joined
	}
	return uid, values
}
