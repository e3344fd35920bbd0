package logformat

import "bytes"

// quotedAgent finds the end of an agent among words.
var quotedAgent = step{until: `"`, shape: shapeAgent}

// splitWords fills cells with the fields of text, which a space separates and
// quotes may surround, and the cells that remain with NULL. Cell number agent
// may hold unescaped quotes. It returns how many fields it found, and the text
// that is left when the cells are full or a quote does not close.
func splitWords(text []byte, cells [][]byte, agent int) (n int, rest []byte) {
	for ; n < len(cells) && len(text) > 0; n++ {
		if text[0] != '"' {
			cells[n], text, _ = bytes.Cut(text, []byte(" "))
			continue
		}
		inside, end := text[1:], 1
		switch {
		case hasPrefix(inside, `-"`):
		case n == agent:
			end, _ = quotedAgent.findEnd(inside)
		default:
			end = nextQuote(inside, 0)
			for end >= 0 && end+1 < len(inside) && inside[end+1] != ' ' {
				end = nextQuote(inside, end+1)
			}
		}
		if end < 0 {
			break
		}
		cells[n], text = inside[:end], bytes.TrimPrefix(inside[end+1:], []byte(" "))
	}
	clear(cells[n:])
	return n, text
}

// splitAt is splitWords for fields that mark separates, and in which a quote means nothing.
func splitAt(mark byte, text []byte, cells [][]byte) (n int, rest []byte) {
	for more := true; more && n < len(cells); n++ {
		cells[n], text, more = bytes.Cut(text, []byte{mark})
	}
	return n, text
}
