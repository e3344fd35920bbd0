package source

import "bytes"

// binaryFormats are files that people take for logs, with what to do about each.
var binaryFormats = []struct{ magic, advice string }{
	{"7z\xBC\xAF", "a 7z archive: unpack it"},
	{"Rar!\x1A\x07", "a RAR archive: unpack it"},
	{"\x1F\x9D", "a .Z file: unpack it"},
	{"\xD0\xCF\x11\xE0", "an old Excel or Word file: save it as CSV"},
	{"LPKSHHRH", "a systemd journal: export it with journalctl -o short-iso"},
	{"SQLite format 3\x00", "an SQLite database: export a table as CSV"},
	{"Obj\x01", "an Avro file: export it as Parquet or JSON"},
}

// refuseBinary returns an *Unreadable if the file that begins with head is not text.
func refuseBinary(head []byte) error {
	for _, format := range binaryFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return &Unreadable{Reason: "it is binary, " + format.advice}
		}
	}
	// A log may quote the junk that a client sent, so a few lines of plain text show that it is text.
	const enoughLines = 3
	var plainLines, binaryLines int
	for line := range bytes.Lines(head) {
		if isBinary(line) {
			binaryLines++
		} else if len(line) >= shortestLogLine {
			plainLines++
		}
		if plainLines >= enoughLines && plainLines > binaryLines {
			return nil
		}
	}
	if binaryLines <= plainLines {
		return nil
	}
	if isUTF16(head) {
		return &Unreadable{Reason: "it is binary, or UTF-16 with no byte order mark: if so, give --encoding utf-16le or utf-16be"}
	}
	return &Unreadable{Reason: "it is binary, and not an archive or a Parquet file: pass over it with --exclude"}
}

// shortestLogLine is the length below which a line says nothing: random bytes have such lines too.
const shortestLogLine = 16

// isBinary reports whether more than a twentieth of a line is control characters, as a tenth of random bytes are.
func isBinary(line []byte) bool {
	const hiveSeparator, escape = 0x01, 0x1B
	line = bytes.Trim(line, "\x00") // padding
	var text, controls int
	for i, b := range line {
		switch {
		case b >= ' ', b >= '\t' && b <= '\r', b == hiveSeparator, b == escape:
			text++
		case b != 0 || line[i-1] != 0: // a run of NULs may be padding too, so it counts once
			controls++
		}
	}
	return controls > 1 && controls*20 > text
}

// isUTF16 reports whether nearly every other byte is a NUL, as it is in Latin text in UTF-16.
func isUTF16(head []byte) bool {
	return countNULs(head)*10 >= len(head)*4 && !bytes.Contains(head, []byte{0, 0})
}
