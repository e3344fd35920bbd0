package redact

import (
	"bytes"
	"iter"
	"slices"
)

// JSON often holds a field as a pair, whose name is a value and not a key:
//
//	{"name":"Cookie","value":"a=1"}
//	[["Cookie","a=1"]]
//	"headers":["Host","example.com","Cookie","a=1"]
//	"headers":"Host: example.com\r\nCookie: a=1"

// isNameKey reports whether a key is that of a pair's name.
func isNameKey(key []byte) bool {
	switch string(key) {
	case "name", "Name", "key", "Key", "k", "field", "header", "param", "parameter":
		return true
	}
	return false
}

// isValueKey reports whether a key is that of a pair's value, as values, old_value and stringValue are too.
func isValueKey(key []byte) bool {
	return string(key) == "v" || string(key) == "val" || bytes.Contains(key, []byte("value")) || bytes.Contains(key, []byte("Value"))
}

func isHeadersKey(key []byte) bool {
	key = bytes.TrimSuffix(key, []byte("s"))
	return bytes.HasSuffix(key, []byte("header")) || bytes.HasSuffix(key, []byte("Header"))
}

// A replacer returns the text that replaces a field's value, or nil to keep
// the value. It gets a string without its quotes. Its result must need no escapes.
type replacer func(name, value []byte) []byte

// A position says what a JSON value is inside of.
type position struct {
	nesting   int
	inArray   bool // directly
	inHeaders bool // with only arrays in between
}

// maxNesting is that of the JSON parser. It bounds the time, since each level is scanned again.
const maxNesting = 64

// appendPairs appends a JSON value, and offers each pair in it to replace.
func (replace replacer) appendPairs(dst, text []byte, at position) []byte {
	isObject, isArray := startsWith(text, '{'), startsWith(text, '[')
	if at.inHeaders && startsWith(text, '"') {
		return replace.appendHeaderLines(dst, text)
	}
	if !isObject && !isArray || at.nesting > maxNesting {
		return append(dst, text...)
	}
	var names [][]byte
	for member := range itemsOf(text) {
		if isNameKey(member.key) {
			names = append(names, unquote(member.value))
		}
	}
	alternates := isArray && (at.inArray || at.inHeaders)
	copied := 0
	for item := range itemsOf(text) {
		dst = append(dst, text[copied:item.offset]...)
		copied = item.offset + len(item.value)
		var replacement []byte
		switch {
		case alternates && item.index%2 == 0:
			names = append(names[:0], unquote(item.value))
		case alternates || isValueKey(item.key):
			replacement = replace.underAny(names, item.value)
		}
		if replacement != nil {
			dst = appendQuoted(dst, replacement)
			continue
		}
		inside := position{nesting: at.nesting + 1, inArray: isArray, inHeaders: isArray && at.inHeaders || isHeadersKey(item.key)}
		dst = replace.appendPairs(dst, item.value, inside)
	}
	return append(dst, text[copied:]...)
}

// underAny returns the first replacement for a JSON value under one of the names.
func (replace replacer) underAny(names [][]byte, value []byte) []byte {
	for _, name := range names {
		if isBlank(value) || bytes.IndexByte(name, ' ') >= 0 { // a header's whole line is no name
			continue
		}
		if replacement := replace(name, bytes.Trim(value, `"`)); replacement != nil {
			return replacement
		}
	}
	return nil
}

// appendHeaderLines appends a JSON string that has lines like "Cookie: a=1".
func (replace replacer) appendHeaderLines(dst, quoted []byte) []byte {
	content := unquote(quoted)
	dst = append(dst, '"')
	for line := range bytes.SplitAfterSeq(content, []byte(`\n`)) {
		name, value, _ := bytes.Cut(line, []byte(":"))
		value = trimSpaces(value)
		start := len(line) - len(value)
		value = bytes.TrimSuffix(bytes.TrimSuffix(value, []byte(`\n`)), []byte(`\r`))
		if replacement := replace.underAny([][]byte{name}, value); replacement != nil {
			line = slices.Concat(line[:start], replacement, line[start+len(value):])
		}
		dst = append(dst, line...)
	}
	return append(dst, quoted[1+len(content):]...)
}

// An item is a member of an object, or an element of an array.
type item struct {
	key, value []byte
	index      int
	offset     int // of the value
}

// itemsOf yields the items of the object or array that text begins with.
func itemsOf(text []byte) iter.Seq[item] {
	return func(yield func(item) bool) {
		for index, end := 0, 0; end < len(text) && text[end] != '}' && text[end] != ']'; index++ {
			start := end + 1
			end = start + valueSize(text[start:])
			it := item{index: index, value: trimSpaces(text[start:end])}
			if text[0] == '{' && startsWith(it.value, '"') {
				key, size := cutString(it.value)
				it.key = key
				it.value = trimSpaces(bytes.TrimPrefix(trimSpaces(it.value[size:]), []byte(":")))
			}
			it.offset = end - len(it.value)
			it.value = bytes.TrimRight(it.value, " \t\r\n")
			if !yield(it) {
				return
			}
		}
	}
}

func appendQuoted(dst, content []byte) []byte {
	dst = append(dst, '"')
	dst = append(dst, content...)
	return append(dst, '"')
}

func startsWith(text []byte, c byte) bool { return len(text) > 0 && text[0] == c }

// unquote returns the content of the JSON string that text begins with, or nil if it begins with none.
func unquote(text []byte) []byte {
	if !startsWith(text, '"') {
		return nil
	}
	content, _ := cutString(text)
	return content
}
