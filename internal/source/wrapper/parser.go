package wrapper

import (
	"bytes"
	"errors"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
)

// A Parser unwraps the lines of one file, and hands them to the parser of the format inside.
type Parser struct {
	// Names are those of the file's wrappers, the outermost first.
	Names []string

	chain []*wrapper // the outermost first
	mode
	newline byte
	inner   logformat.Parser
	// programs are those that wrote the records in the file's head.
	programs      map[string]bool
	skipsMessages bool

	line   line
	reject logformat.Reject
}

// A mode says which of the wrapped lines are the log, and what they lack.
type mode struct {
	readsStderr bool   // and not stdout
	onlyProgram string // if set, the lines of other programs are skipped
	addsTime    bool   // the lines have no time but the wrapper's
}

// JoinsLines reports whether a record may be several lines, each a part of one that was too long.
func (p *Parser) JoinsLines() bool { return p.chain[0].mayBePartial != nil }

// Info describes the format inside the wrappers.
func (p *Parser) Info() logformat.Info {
	info := p.inner.Info()
	info.Splittable = info.Splittable && p.newline == '\n'
	info.Verbatim = false // JSON's escapes may hide any byte
	return info
}

// End implements logformat.Parser. A record that begins with a partial line
// ends with the line that completes it, and takes in the other stream's lines on the way.
func (p *Parser) End(data []byte, _ bool) int {
	end := bytes.IndexByte(data, p.newline)
	if end < 0 || !p.JoinsLines() || !p.chain[0].mayBePartial(data[:end]) {
		return end
	}
	if !p.unwrapOutermost(data[:end]) || !p.isOnStream() || !p.line.isPartial {
		return end
	}
	for {
		start := end + 1
		length := bytes.IndexByte(data[start:], p.newline)
		if length < 0 {
			return -1
		}
		end = start + length
		isWrapped := p.unwrapOutermost(data[start:end])
		if isWrapped && p.isOnStream() && !p.line.isPartial {
			return end
		}
	}
}

func (p *Parser) isOnStream() bool { return p.line.isStderr == p.readsStderr }

// unwrapOutermost starts a new line, and reports whether it had the outermost wrapper.
func (p *Parser) unwrapOutermost(text []byte) bool {
	p.line = line{text: bytes.TrimSuffix(text, []byte("\r")), buf: p.line.buf[:0]}
	return p.chain[0].unwrap(&p.line)
}

// join unwraps the lines of one record, and leaves their parts end to end in p.line.
func (p *Parser) join(record []byte) {
	var joined []byte
	var last line
	for text := range bytes.SplitSeq(record, []byte{p.newline}) {
		if p.unwrapOutermost(text) && p.isOnStream() {
			joined = append(joined, p.line.text...)
			last = p.line
		}
	}
	p.line = last
	p.line.text = joined
}

// unwrap leaves the inside of a record in p.line, and returns how many wrappers
// it took off. A line may lack some: an edit, or cat, may have mixed in plain ones.
func (p *Parser) unwrap(record []byte) (count int) {
	switch {
	case p.JoinsLines() && bytes.IndexByte(record, p.newline) >= 0:
		p.join(record)
		count++
	case p.unwrapOutermost(record):
		count++
	}
	for _, w := range p.chain[1:] {
		if w.unwrap(&p.line) {
			count++
		}
	}
	p.line.text = bytes.TrimSuffix(p.line.text, []byte("\r")) // a container with a terminal writes CRLF
	if p.addsTime && p.line.time != nil {
		p.line.addTime()
	}
	return count
}

// isLog reports whether the unwrapped line is for the inner parser.
func (p *Parser) isLog() bool {
	isOtherProgram := p.onlyProgram != "" && string(p.line.program) != p.onlyProgram
	return p.isOnStream() && !isOtherProgram && len(bytes.TrimSpace(p.line.text)) > 0
}

// addTime makes the wrapper's time the first field of a JSON object, or of a line of key=value pairs.
func (l *line) addTime() {
	before, after, rest := "time=", " ", l.text
	if bytesutil.HasPrefix(l.text, "{") {
		before, after, rest = `{"time":"`, `",`, l.text[1:]
	} else if word, _ := cutWord(l.text); bytes.IndexByte(word, '=') < 0 {
		return
	}
	start := len(l.buf)
	l.buf = append(l.buf, before...)
	l.buf = append(l.buf, l.time...)
	l.buf = append(l.buf, after...)
	l.buf = append(l.buf, rest...)
	l.text = l.buf[start:]
}

// Parse implements logformat.Parser.
func (p *Parser) Parse(record []byte, r *model.Record) error {
	isWrapped := p.unwrap(record) > 0
	if !p.isLog() {
		return logformat.ErrSkip
	}
	text := p.line.text
	err := p.inner.Parse(text, r)
	if err == nil {
		return nil
	}
	reject, isReject := errors.AsType[*logformat.Reject](err)
	if !isReject {
		return err
	}
	if isWrapped && p.skipsMessages && (p.isFromOtherProgram() || isMessage(text)) {
		return logformat.ErrSkip
	}
	p.reject = logformat.Reject{Reason: reject.Reason, Columns: reject.Columns}
	if bytes.HasSuffix(record, text) { // otherwise the text was decoded, and the place is not known
		p.reject.At = len(record) - len(text) + reject.At
	}
	return &p.reject
}

func (p *Parser) isFromOtherProgram() bool {
	return len(p.programs) > 0 && !p.programs[string(p.line.program)]
}
