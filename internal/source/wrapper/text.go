package wrapper

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// countDigits returns how many digits text begins with.
func countDigits(text []byte) int {
	for i, c := range text {
		if !bytesutil.IsDigit(c) {
			return i
		}
	}
	return len(text)
}

// cutWord cuts text at its first space.
func cutWord(text []byte) (word, rest []byte) {
	if space := bytes.IndexByte(text, ' '); space >= 0 {
		return text[:space], text[space+1:]
	}
	return text, nil
}

// hasShape reports whether text begins like shape, where 9 stands for any digit and A for any letter.
func hasShape(text []byte, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		c := text[i]
		if c != shape[i] && (shape[i] != '9' || !bytesutil.IsDigit(c)) && (shape[i] != 'A' || !bytesutil.IsLetter(c)) {
			return false
		}
	}
	return true
}

// cutISOTime cuts off a time like 2024-03-05T10:00:00.123+01:00. If there is none, time is nil.
func cutISOTime(text []byte) (time, rest []byte) {
	const seconds = "9999-99-99T99:99:99"
	if !hasShape(text, seconds) {
		return nil, text
	}
	end := len(seconds)
	for end < len(text) && isInFractionOrZone(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func isInFractionOrZone(c byte) bool {
	return bytesutil.IsDigit(c) || c == '.' || c == 'Z' || c == '+' || c == '-' || c == ':'
}

// afterBSDTime returns what follows a time like "Mar  5 10:00:00", or nil if text does not begin with one.
func afterBSDTime(text []byte) []byte {
	for _, shape := range [...]string{"AAA 99 99:99:99", "AAA  9 99:99:99", "AAA 9 99:99:99"} {
		if hasShape(text, shape) {
			return bytes.TrimLeft(text[len(shape):], ".0123456789") // journalctl may add a fraction
		}
	}
	return nil
}
