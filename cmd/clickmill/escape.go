package main

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"
)

// File names and log text come from outside. Printed raw, their control characters
// could steer a terminal, reverse the text around them, or forge a line of output.

// escape replaces such characters, except those in keep, by escapes that are also valid in a JSON string.
func escape(text, keep string) string {
	var escaped strings.Builder
	for _, r := range text {
		isUnsafe := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		switch {
		case !isUnsafe || strings.ContainsRune(keep, r):
			escaped.WriteRune(r)
		case r == '\n':
			escaped.WriteString(`\n`)
		case r == '\t':
			escaped.WriteString(`\t`)
		default:
			fmt.Fprintf(&escaped, `\u%04X`, r)
		}
	}
	return escaped.String()
}

// An escapingWriter escapes all but line breaks and tabs. All of a command's stdout goes through one.
type escapingWriter struct {
	to      io.Writer
	partial []byte // the start of a character that the last Write cut off
}

func (w *escapingWriter) Write(p []byte) (int, error) {
	text := append(w.partial, p...)
	end := len(text)
	for i := max(0, len(text)-utf8.UTFMax+1); i < len(text); i++ {
		if !utf8.FullRune(text[i:]) {
			end = i
			break
		}
	}
	w.partial = text[end:]
	_, err := io.WriteString(w.to, escape(string(text[:end]), "\n\t"))
	return len(p), err
}

// A lineWriter keeps each Write, such as an error or a log entry, on one line.
type lineWriter struct{ to io.Writer }

func (w lineWriter) Write(p []byte) (int, error) {
	line := strings.TrimSuffix(string(p), "\n")
	_, err := io.WriteString(w.to, escape(line, "")+"\n")
	return len(p), err
}

// escapeStrings escapes, in place, every exported string that value leads to. Once the value
// has been formatted, its line breaks and tabs could no longer be told from those of the layout.
func escapeStrings(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if value.CanSet() {
			value.SetString(escape(value.String(), ""))
		}
	case reflect.Pointer, reflect.Interface:
		escapeStrings(value.Elem())
	case reflect.Slice, reflect.Array:
		for i := range value.Len() {
			escapeStrings(value.Index(i))
		}
	case reflect.Struct:
		for field, fieldValue := range value.Fields() {
			if field.IsExported() {
				escapeStrings(fieldValue)
			}
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			element := value.MapIndex(key)
			value.SetMapIndex(key, reflect.Value{})
			value.SetMapIndex(escapedCopy(key), escapedCopy(element))
		}
	}
}

func escapedCopy(value reflect.Value) reflect.Value {
	escaped := reflect.New(value.Type()).Elem()
	escaped.Set(value)
	escapeStrings(escaped)
	return escaped
}
