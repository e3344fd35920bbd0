package logformat

import (
	"unsafe"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

const byteOrderMark = "\uFEFF"

// hasValue is false for NULL, for the empty text, and for the "-" that logs write in its place.
func hasValue(text []byte) bool { return len(text) > 1 || len(text) == 1 && text[0] != '-' }

// hasExportedValue is hasValue, but is also false for what databases write for NULL in an exported table.
func hasExportedValue(text []byte) bool {
	return hasValue(text) && string(text) != `\N` && string(text) != "NULL"
}

func isComment(line []byte) bool { return bytesutil.HasPrefix(line, "#") }

func isQuoted(text []byte) bool { return len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' }

// unquote removes the quotes around text, if it has them.
func unquote(text []byte) []byte {
	if isQuoted(text) {
		return text[1 : len(text)-1]
	}
	return text
}

// skipSpaces returns the position of the first byte at or after pos that is not a space.
func skipSpaces(text []byte, pos int) int {
	for pos < len(text) && text[pos] == ' ' {
		pos++
	}
	return pos
}

// parseDigits returns the value of up to 18 digits, or -1 for any other text.
func parseDigits(text []byte) int64 {
	if len(text) == 0 || len(text) > 18 {
		return -1
	}
	var n int64
	for _, c := range text {
		if !bytesutil.IsDigit(c) {
			return -1
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// parseInteger is parseDigits, but also takes the 200.0 that data frames make of 200.
func parseInteger(text []byte) int64 {
	if bytesutil.HasSuffix(text, ".0") {
		text = text[:len(text)-len(".0")]
	}
	return parseDigits(text)
}

func countDigits(text []byte) (n int) {
	for _, c := range text {
		if bytesutil.IsDigit(c) {
			n++
		}
	}
	return n
}

// unsafeString returns text as a string without copying it, for a callee that keeps nothing.
func unsafeString(text []byte) string {
	return unsafe.String(unsafe.SliceData(text), len(text)) //nolint:gosec // see above
}
