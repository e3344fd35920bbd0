package redact

import (
	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// redactPayload redacts what the tables of app logs show. Any of their texts may hold a URL, such as a deep link.
func (r *Redactor) redactPayload(record *model.Record) {
	// Every secret comes with one of these, and most payloads have none.
	if !bytesutil.ContainsAny(record.Payload, `=?@"`) {
		return
	}
	var app model.App
	app.SetPayload(record.Payload)
	for field := range model.AppLineFields {
		app.Fields[field] = r.redactAppField(field, app.Fields[field])
	}
	app.Actions = r.redactAppList(app.Actions, app.Action())
	app.Displays = r.redactAppList(app.Displays, app.Display())
	r.payload = app.AppendPayload(r.payload[:0])
	record.Payload = r.payload
}

func (r *Redactor) redactAppField(field model.AppField, text []byte) []byte {
	switch field {
	case model.AppDevice, model.AppUser, model.AppSession:
		return text
	case model.AppActionsJSON, model.AppDisplaysJSON:
		if len(text) == 0 {
			return text
		}
		return r.appendJSON(nil, text, 0)
	default:
		return r.redactText(text)
	}
}

// redactAppList reads each of a list's elements into element.
func (r *Redactor) redactAppList(list model.AppList, element [][]byte) (redacted model.AppList) {
	for len(list) > 0 {
		list = list.Next(element)
		for i, text := range element {
			element[i] = r.redactText(text)
		}
		redacted = redacted.Append(element)
	}
	return redacted
}

// redactText redacts the URLs within a text, such as an error message.
func (r *Redactor) redactText(text []byte) []byte {
	if !bytesutil.ContainsAny(text, "=?@") {
		return text
	}
	return r.redactWords(text)
}
