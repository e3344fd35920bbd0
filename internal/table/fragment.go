package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"

	"github.com/klauspost/compress/s2"
)

const (
	fragmentBlock = 64 << 10
	// A fragment ends in a chunk of this id with the number of its rows, since
	// an S2 stream that is cut between two blocks would look whole.
	rowCountChunk = 0x80
)

type fragmentStream struct{ *s2.Writer }

var fragmentStreams = sync.Pool{New: func() any {
	return s2.NewWriter(nil, s2.WriterConcurrency(1), s2.WriterBlockSize(fragmentBlock), s2.WriterFlushOnWrite())
}}

func newFragmentStream(to io.Writer) fragmentStream {
	s := fragmentStream{fragmentStreams.Get().(*s2.Writer)}
	s.Reset(to)
	return s
}

func (s fragmentStream) finish(rows int64) error {
	defer fragmentStreams.Put(s.Writer)
	return cmp.Or(s.AddSkippableBlock(rowCountChunk, binary.LittleEndian.AppendUint64(nil, uint64(rows))), s.Close())
}

// An unpacker reads fragments.
type unpacker struct {
	stream   *s2.Reader
	buf      []byte
	declared int64 // rows, by the fragment's own count
	ended    bool  // that count has been read
}

var unpackers = sync.Pool{New: func() any {
	u := &unpacker{buf: make([]byte, fragmentBlock)}
	u.stream = s2.NewReader(nil, s2.ReaderMaxBlockSize(fragmentBlock), s2.ReaderSkippableCB(rowCountChunk, u.readCount))
	return u
}}

func (u *unpacker) readCount(chunk io.Reader) error {
	var rows int64
	err := binary.Read(chunk, binary.LittleEndian, &rows)
	u.declared, u.ended = u.declared+rows, true
	return err
}

// Unpack writes the rows of a Fragment of schema, or of several one after
// another, to a Writer of the same schema.
func Unpack(fragment io.Reader, schema *Schema, into Writer) error {
	u := unpackers.Get().(*unpacker)
	defer unpackers.Put(u)
	u.stream.Reset(fragment)
	defer u.stream.Reset(nil)
	u.declared, u.ended = 0, false

	take := func(lines []byte) error { return parseRows(lines, schema, into) }
	if w, ok := into.(*textWriter); ok && len(w.files) == 1 {
		take = w.copyRows
	}
	rows, err := u.eachRun(take)
	if err == nil && (!u.ended || rows != u.declared) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("unpack rows of %s: %w", schema.Name, err)
	}
	return nil
}

// eachRun hands take the text, many whole lines at a time, and counts them.
func (u *unpacker) eachRun(take func(lines []byte) error) (rows int64, err error) {
	runs := bufio.NewScanner(u.stream)
	runs.Buffer(u.buf, math.MaxInt32)
	runs.Split(func(text []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.LastIndexByte(text, '\n') + 1; end > 0 {
			return end, text[:end], nil
		}
		if atEOF && len(text) > 0 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	})
	for runs.Scan() {
		rows += countLines(runs.Bytes())
		if err := take(runs.Bytes()); err != nil {
			return rows, err
		}
	}
	return rows, runs.Err()
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }

func (w *textWriter) copyRows(lines []byte) error {
	w.rows += countLines(lines)
	_, err := w.files[0].text.Write(lines)
	return err
}

var errOtherColumns = errors.New("the fragment has other columns than the table")

func parseRows(lines []byte, schema *Schema, into Rows) error {
	row := make([]Value, len(schema.Columns))
	for line := range bytes.Lines(lines) {
		for i := range row {
			end := bytes.IndexByte(line, separator)
			if last := i == len(row)-1; last != (end < 0) {
				return errOtherColumns
			} else if last {
				end = len(line) - 1
			}
			if err := parseCell(&row[i], line[:end], schema.Columns[i].Type); err != nil {
				return errOtherColumns
			}
			line = line[end+1:]
		}
		into.Write(row)
	}
	return nil
}

func parseCell(cell *Value, text []byte, kind Type) (err error) {
	switch {
	case string(text) == null:
		*cell = Value{Number: Null}
	case kind == String:
		cell.Text = text
	case kind == Percent:
		whole, hundredths, _ := bytes.Cut(text, []byte{'.'})
		cell.Number, err = strconv.ParseInt(string(whole)+string(hundredths), 10, 64)
	default:
		cell.Number, err = strconv.ParseInt(string(text), 10, 64)
	}
	return err
}
