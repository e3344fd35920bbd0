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
	// A fragment ends in an S2 chunk with this id, which holds the number of its rows.
	// Without it, a stream that was cut between two blocks would look whole.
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
	err := s.AddSkippableBlock(rowCountChunk, binary.LittleEndian.AppendUint64(nil, uint64(rows)))
	return cmp.Or(err, s.Close())
}

// An unpacker reads fragments.
type unpacker struct {
	stream      *s2.Reader
	buf         []byte
	rowCount    int64 // as the fragments themselves state it
	hasRowCount bool
}

var unpackers = sync.Pool{New: func() any {
	u := &unpacker{buf: make([]byte, fragmentBlock)}
	u.stream = s2.NewReader(nil, s2.ReaderMaxBlockSize(fragmentBlock), s2.ReaderSkippableCB(rowCountChunk, u.readCount))
	return u
}}

func (u *unpacker) readCount(chunk io.Reader) error {
	var rows int64
	err := binary.Read(chunk, binary.LittleEndian, &rows)
	u.rowCount += rows
	u.hasRowCount = true
	return err
}

// Unpack writes the rows of a Fragment of schema, or of several one after
// another, to a Writer of the same schema.
func Unpack(fragment io.Reader, schema *Schema, into Writer) error {
	u := unpackers.Get().(*unpacker)
	defer unpackers.Put(u)
	u.stream.Reset(fragment)
	defer u.stream.Reset(nil)
	u.rowCount = 0
	u.hasRowCount = false

	take := func(lines []byte) error { return parseRows(lines, schema, into) }
	if w, isText := into.(*textWriter); isText && len(w.files) == 1 {
		take = w.copyRows // the rows are text already
	}
	rows, err := u.readLines(take)
	if err == nil && (!u.hasRowCount || rows != u.rowCount) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("unpack rows of %s: %w", schema.Name, err)
	}
	return nil
}

// readLines passes the text to take, many whole lines at a time, and counts them.
func (u *unpacker) readLines(take func(lines []byte) error) (rows int64, err error) {
	batches := bufio.NewScanner(u.stream)
	batches.Buffer(u.buf, math.MaxInt32)
	batches.Split(func(text []byte, atEOF bool) (int, []byte, error) {
		end := bytes.LastIndexByte(text, '\n') + 1
		if end > 0 {
			return end, text[:end], nil
		}
		if atEOF && len(text) > 0 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	})
	for batches.Scan() {
		rows += countLines(batches.Bytes())
		if err := take(batches.Bytes()); err != nil {
			return rows, err
		}
	}
	return rows, batches.Err()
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
			endsLine := end < 0
			endsRow := i == len(row)-1
			if endsLine != endsRow {
				return errOtherColumns
			}
			if endsLine {
				end = len(line) - 1
			}
			if err := parseValue(&row[i], line[:end], schema.Columns[i].Type); err != nil {
				return errOtherColumns
			}
			line = line[end+1:]
		}
		into.Write(row)
	}
	return nil
}

func parseValue(value *Value, text []byte, kind Type) (err error) {
	switch {
	case string(text) == null:
		*value = Value{Number: Null}
	case kind == String:
		value.Text = text
	case kind == Percent:
		whole, hundredths, _ := bytes.Cut(text, []byte{'.'})
		value.Number, err = strconv.ParseInt(string(whole)+string(hundredths), 10, 64)
	case kind == Double:
		var f float64
		f, err = strconv.ParseFloat(string(text), 64)
		value.Number = FromFloat(f)
	default:
		value.Number, err = strconv.ParseInt(string(text), 10, 64)
	}
	return err
}
