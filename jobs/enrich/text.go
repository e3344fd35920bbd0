package enrich

import "strings"

// lowerASCII is strings.ToLower for ASCII letters only, so the length stays the same.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

func isLowerLetter(c byte) bool { return 'a' <= c && c <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return text[:end]
}

func containsAny(text string, words []string) bool { return indexOfAny(text, words) >= 0 }

// indexOfAny returns the position in text of the first listed word that it holds, or -1.
func indexOfAny(text string, words []string) int {
	for _, word := range words {
		if at := strings.Index(text, word); at >= 0 {
			return at
		}
	}
	return -1
}

func hasAnyPrefix(text string, prefixes []string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
