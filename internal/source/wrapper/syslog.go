package wrapper

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// unwrapSyslog reads the headers of syslog, and a time alone, which is what
// CloudWatch's exports and the --timestamps of kubectl and Docker put first:
//
//	Mar  5 10:00:00 web01 nginx[7]: the line
//	<134>2024-03-05T10:00:00Z cache-fra19 s3logs[7]: the line
//	<134>1 2024-03-05T10:00:00Z web01 nginx 7 - - the line
//	2024-03-05T10:00:00.123Z the line
//
// A time alone is no wrapper of its own, since a message after one may look like a tag.
func unwrapSyslog(l *line) bool {
	text, hasPriority := cutPriority(l.text)
	if hasPriority && bytesutil.HasPrefix(text, "1 ") {
		return unwrapRFC5424(l, text[len("1 "):])
	}
	time, rest := cutISOTime(text)
	if time == nil {
		rest = afterBSDTime(text) // it has no year, so it is of no further use
	}
	if !bytesutil.HasPrefix(rest, " ") {
		return false
	}
	program, message := cutTag(rest[1:])
	if program == nil && time == nil {
		return false
	}
	l.wrapper = "timestamp"
	l.text = message
	if program != nil {
		l.wrapper = "syslog"
		l.program = program
	}
	if time != nil {
		l.time = time
	}
	return true
}

// cutPriority takes off <134>, and before it the length that syslog over TCP may send.
func cutPriority(text []byte) (rest []byte, found bool) {
	rest = text
	if length := countDigits(rest); length > 0 && bytesutil.HasPrefix(rest[length:], " ") {
		rest = rest[length+1:]
	}
	if !bytesutil.HasPrefix(rest, "<") {
		return text, false
	}
	digits := countDigits(rest[1:])
	if digits == 0 || digits > 3 || !bytesutil.HasPrefix(rest[1+digits:], ">") {
		return text, false
	}
	return rest[digits+2:], true
}

// cutTag takes off "host tag[pid]: " or "tag[pid]: ". If there is no tag, the program is nil.
func cutTag(text []byte) (program, message []byte) {
	rest := text
	for range 2 {
		var word []byte
		word, rest = cutWord(rest)
		if len(word) > 1 && bytes.IndexByte(word, ':') == len(word)-1 && !bytes.ContainsAny(word, `"{#`) {
			program, _, _ = bytes.Cut(word[:len(word)-1], []byte("["))
			return program, rest
		}
	}
	return nil, text
}

// unwrapRFC5424 reads what follows the version: TIME HOST APP PROCID MSGID STRUCTURED-DATA MESSAGE.
func unwrapRFC5424(l *line, text []byte) bool {
	var header [5][]byte
	for i := range header {
		header[i], text = cutWord(text)
		if len(header[i]) == 0 {
			return false
		}
	}
	if time, rest := cutISOTime(header[0]); time != nil && len(rest) == 0 {
		l.time = time
	}
	text = bytes.TrimPrefix(skipStructuredData(text), []byte(" "))
	l.wrapper = "syslog"
	l.program = header[2]
	l.text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	return true
}

// skipStructuredData passes "-", or elements like [id name="value"]. Heroku sends neither.
func skipStructuredData(text []byte) []byte {
	if word, rest := cutWord(text); string(word) == "-" {
		return rest
	}
	for len(text) > 1 && text[0] == '[' && bytesutil.IsLetter(text[1]) {
		end := elementEnd(text)
		if end < 0 {
			break
		}
		text = text[end+1:]
	}
	return text
}

// elementEnd returns the place of the first ] outside quotes, or -1.
func elementEnd(text []byte) int {
	inQuotes := false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			inQuotes = !inQuotes
		case text[i] == ']' && !inQuotes:
			return i
		}
	}
	return -1
}
