package logformat

import (
	"github.com/clickmill/clickmill/internal/bytesutil"
)

// A propertyWriter makes a JSON object of the fields of a line that fill no role.
type propertyWriter struct {
	// The fields below this number are the columns of a flat line. The others are members of JSON objects.
	flatColumns int
	// members are those of the current line's JSON objects, in order.
	members []jsonMember
	// needsRepair is set if a member's text may not be compact, valid JSON.
	needsRepair bool

	text, repaired []byte
	objectStarts   []int // where each object that is still open begins in text
}

// A jsonMember is a key with its value as logged. A key with no value opens an object, and no key closes it.
type jsonMember struct {
	key   *jsonKey
	field int // 0 if the value could fill no role
	value []byte
}

func (w *propertyWriter) reset() {
	w.members = w.members[:0]
	w.needsRepair = false
}

// write returns the properties of the line that b holds, or nil if it has none.
func (w *propertyWriter) write(b *recordBuilder) []byte {
	w.text = append(w.text[:0], '{')
	for field := 1; field < w.flatColumns; field++ {
		value := b.fields[field]
		if !hasExportedValue(value) {
			continue
		}
		c := &b.layout.columns[field]
		if c.name != "" && b.isProperty(field, c.kept) { // a data frame's row numbers have no name
			w.appendKey(c.propertyKey)
			w.text = appendJSONString(w.text, value)
		}
	}
	for _, m := range w.members {
		switch {
		case m.key == nil:
			w.closeObject()
		case m.value == nil:
			w.objectStarts = append(w.objectStarts, len(w.text))
			w.appendKey(m.key.opening)
			w.text = append(w.text, '{')
		case b.isProperty(m.field, m.key.kept):
			w.appendKey(m.key.opening)
			w.text = bytesutil.Append(w.text, m.value)
		}
	}
	if len(w.text) == len("{") {
		return nil
	}
	w.text = append(w.text, '}')
	if len(w.members) == 0 || !w.needsRepair && bytesutil.Printable(w.text) {
		return w.text
	}
	w.repaired = appendRepairedJSON(w.repaired[:0], w.text)
	return w.repaired
}

func (w *propertyWriter) appendKey(key string) {
	if w.text[len(w.text)-1] != '{' {
		w.text = append(w.text, ',')
	}
	w.text = append(w.text, key...)
}

// closeObject ends the innermost object, or removes it if none of its members is a property.
func (w *propertyWriter) closeObject() {
	last := len(w.objectStarts) - 1
	if w.text[len(w.text)-1] == '{' {
		w.text = w.text[:w.objectStarts[last]]
	} else {
		w.text = append(w.text, '}')
	}
	w.objectStarts = w.objectStarts[:last]
}

// isProperty reports whether a field belongs among the properties of the current line.
// Field 0 stands for any JSON member that could fill no role.
func (b *recordBuilder) isProperty(field int, kept bool) bool {
	if kept || !b.keepsAll {
		return kept
	}
	value := b.fields[field]
	for _, r := range b.layout.columns[field].roles {
		fillsRole := b.source[r] == field && (r != roleRevenue || isAmount(value))
		if fillsRole || !hasExportedValue(value) {
			return false
		}
	}
	return true
}
