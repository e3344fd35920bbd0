package logformat

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// quotedAgent finds the end of an agent among words.
var quotedAgent = templateField{delimiter: `"`, end: endsAtLastQuote}

// splitWords fills fields with the words of text, which single spaces separate
// and quotes may surround. Fields that are left over become NULL. The field with
// the index agent may hold unescaped quotes. It returns how many words it found,
// and the text that is left when the fields are full or a quote does not close.
func splitWords(text []byte, fields [][]byte, agent int) (n int, rest []byte) {
	for ; n < len(fields) && len(text) > 0; n++ {
		if text[0] != '"' {
			fields[n], text, _ = bytes.Cut(text, []byte(" "))
			continue
		}
		inside := text[1:]
		end := quotedWordSize(inside, n == agent)
		if end < 0 {
			break
		}
		fields[n] = inside[:end]
		text = bytes.TrimPrefix(inside[end+1:], []byte(" "))
	}
	clear(fields[n:])
	return n, text
}

// quotedWordSize returns the position of the quote that closes the word which text begins with, or -1.
func quotedWordSize(text []byte, isAgent bool) int {
	if bytesutil.HasPrefix(text, `-"`) {
		return len("-")
	}
	if isAgent {
		size, _ := quotedAgent.findEnd(text)
		return size
	}
	quote := nextQuote(text, 0)
	for quote >= 0 && quote+1 < len(text) && text[quote+1] != ' ' {
		quote = nextQuote(text, quote+1)
	}
	return quote
}

// splitAt fills fields with the parts of text between separators. Quotes mean nothing
// to it. It returns how many parts it found, and the text that is left when the fields are full.
func splitAt(separator byte, text []byte, fields [][]byte) (n int, rest []byte) {
	for n < len(fields) {
		size := 0
		if len(text) == 0 || text[0] != separator { // wide rows are mostly empty fields
			size = bytes.IndexByte(text, separator)
		}
		if size < 0 {
			fields[n] = text
			return n + 1, nil
		}
		fields[n] = text[:size]
		text = text[size+1:]
		n++
	}
	return n, text
}
