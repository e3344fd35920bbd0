package logformat

import (
	"bytes"
	"unicode/utf8"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// isPlainInJSON is true of the bytes that a JSON string can hold as they are, and that are safe in a table.
var isPlainInJSON = func() (plain [256]bool) {
	for c := ' '; c <= '~'; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

// appendJSONString appends text as a JSON string.
func appendJSONString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for len(text) > 0 {
		plain := plainPrefix(text)
		dst = bytesutil.Append(dst, text[:plain])
		text = text[plain:]
		if len(text) > 0 {
			dst, text = appendCharacter(dst, text)
		}
	}
	return append(dst, '"')
}

func plainPrefix(text []byte) (n int) {
	for n < len(text) && isPlainInJSON[text[n]] {
		n++
	}
	return n
}

// appendCharacter appends the first character of text as the content of a JSON string, and
// returns the rest. A byte that is not UTF-8 becomes the text \xNN, as it does in any column.
func appendCharacter(dst, text []byte) (extended, rest []byte) {
	const hex = "0123456789ABCDEF"
	r, size := utf8.DecodeRune(text)
	switch c := text[0]; {
	case r == utf8.RuneError && size == 1:
		dst = append(dst, '\\', '\\', 'x', hex[c>>4], hex[c&15])
	case c == '"' || c == '\\':
		dst = append(dst, '\\', c)
	case c < ' ' || c == 0x7F:
		dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
	default:
		dst = append(dst, text[:size]...)
	}
	return dst, text[size:]
}

// appendRepairedJSON appends JSON that a jsonCursor has accepted, as compact and valid JSON. The
// cursor is lenient: it takes NaN, odd numbers, raw control bytes and the \x22 of nginx.
func appendRepairedJSON(dst, text []byte) []byte {
	for len(text) > 0 {
		switch c := text[0]; {
		case c == '"':
			dst, text = appendRepairedString(dst, text[1:])
		case c <= ' ':
			text = text[1:]
		case isLiteralByte(c):
			size := 1
			for size < len(text) && isLiteralByte(text[size]) {
				size++
			}
			dst = appendRepairedLiteral(dst, text[:size])
			text = text[size:]
		default:
			dst = append(dst, c)
			text = text[1:]
		}
	}
	return dst
}

// appendRepairedString appends the string whose content text begins with, and returns what follows its closing quote.
func appendRepairedString(dst, text []byte) (extended, rest []byte) {
	dst = append(dst, '"')
	for {
		plain := plainPrefix(text)
		dst = append(dst, text[:plain]...)
		text = text[plain:]
		if len(text) == 0 || text[0] == '"' {
			return append(dst, '"'), bytes.TrimPrefix(text, []byte(`"`))
		}
		if text[0] == '\\' {
			if _, size := decodeEscape(text); size > 0 {
				dst = append(dst, text[:size]...)
				text = text[size:]
				continue
			}
		}
		dst, text = appendCharacter(dst, text)
	}
}

func appendRepairedLiteral(dst, literal []byte) []byte {
	switch {
	case isJSONNumber(literal) || string(literal) == "true" || string(literal) == "false":
		return append(dst, literal...)
	case isNullLiteral(literal):
		return append(dst, "null"...)
	default:
		return appendJSONString(dst, literal)
	}
}

// isJSONNumber reports whether text is a number by JSON's own grammar.
func isJSONNumber(text []byte) bool {
	pos := 0
	skip := func(a, b byte) bool {
		found := pos < len(text) && (text[pos] == a || text[pos] == b)
		if found {
			pos++
		}
		return found
	}
	skipDigits := func() bool {
		start := pos
		for pos < len(text) && bytesutil.IsDigit(text[pos]) {
			pos++
		}
		return pos > start
	}

	skip('-', '-')
	if !skip('0', '0') && !skipDigits() {
		return false
	}
	if skip('.', '.') && !skipDigits() {
		return false
	}
	if skip('e', 'E') {
		skip('+', '-')
		if !skipDigits() {
			return false
		}
	}
	return pos == len(text)
}
