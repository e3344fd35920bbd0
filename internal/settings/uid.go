package settings

import (
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// UIDField returns the reader of the Record field that --uid calls name, or nil if there is none.
func UIDField(name string) func(*model.Record) []byte {
	switch name {
	case "user", "remote_user":
		return func(r *model.Record) []byte { return r.User }
	case "addr", "remote_addr":
		return func(r *model.Record) []byte { return r.Addr }
	case "agent", "http_user_agent":
		return func(r *model.Record) []byte { return r.Agent }
	case "host":
		return func(r *model.Record) []byte { return r.Host }
	}
	return nil
}

// ExtraFields returns the fields of UID that a Record has no place for, such
// as cookie:sid. Parsers keep them in Record.Extra.
func (s *Settings) ExtraFields() []string {
	var extra []string
	for _, field := range s.uidFields() {
		if UIDField(field) == nil && !strings.HasPrefix(field, "query:") {
			extra = append(extra, field)
		}
	}
	return extra
}

// UIDParameters returns the names of the query parameters among the fields of UID.
func (s *Settings) UIDParameters() []string {
	var parameters []string
	for _, field := range s.uidFields() {
		if parameter, found := strings.CutPrefix(field, "query:"); found {
			parameters = append(parameters, parameter)
		}
	}
	return parameters
}

// uidFields returns the fields of all the choices of UID.
func (s *Settings) uidFields() []string {
	var fields []string
	for _, choice := range s.UID {
		fields = append(fields, strings.Split(choice, "+")...)
	}
	return fields
}

// normalizeUID keeps the order of the choices, because the first that has a value wins.
func (s *Settings) normalizeUID() {
	s.UID = normalizeEach(s.UID, func(choice string) string {
		fields := normalizeEach(strings.Split(choice, "+"), normalizeUIDField)
		return strings.Join(fields, "+")
	})
}

// normalizeUIDField puts clickmill's own words in lower case, and leaves the log's names as they are.
func normalizeUIDField(field string) string {
	if lower := strings.ToLower(field); UIDField(lower) != nil {
		return lower
	}
	kind, name, _ := strings.Cut(field, ":")
	kind = strings.ToLower(kind)
	if name != "" && (kind == "cookie" || kind == "query") {
		return kind + ":" + name
	}
	return field
}
