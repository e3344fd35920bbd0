package enrich

import (
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// lowerASCII is strings.ToLower for ASCII letters only, so the length stays the same.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		lower[i] = bytesutil.Lower(c)
	}
	return string(lower)
}

func isLowerLetter(c byte) bool { return 'a' <= c && c <= 'z' }

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && bytesutil.IsDigit(text[end]) {
		end++
	}
	return text[:end]
}

// A pairFilter is a Bloom filter of the pairs of adjacent bytes in a text. An
// agent is searched for hundreds of words, and this rules out nearly all of them at once.
type pairFilter [64]uint64

func newPairFilter(text string) (f pairFilter) {
	for i := 1; i < len(text); i++ {
		f[text[i-1]%64] |= 1 << (text[i] % 64)
	}
	return f
}

// mayContain is false only if the text does not contain word.
func (f *pairFilter) mayContain(word string) bool {
	for i := 1; i < len(word); i++ {
		if f[word[i-1]%64]&(1<<(word[i]%64)) == 0 {
			return false
		}
	}
	return true
}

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
