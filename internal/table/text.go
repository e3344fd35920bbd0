package table

import (
	"cmp"
	"io"
	"strconv"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

const separator = '\x01'

// A textWriter writes Hive's default text. It spells a row once, for its first
// file; the others copy spans of that.
type textWriter struct {
	columns []Column
	files   []textFile
	starts  []int // where each cell of the current row begins, then where the row ends
	rows    int64
}

type textFile struct {
	spans      []span
	text       *sink
	compressor compressor // nil for plain text
	compressed *sink
}

// A span is the columns from first up to end.
type span struct{ first, end int }

// A compressor is a stream of one of the compressions of text.
type compressor interface {
	io.Writer
	// finish ends the stream and gives up its buffers.
	finish(rows int64) error
}

func newTextWriter(f Format, outputs []Output) *textWriter {
	whole := outputs[0].Schema
	w := &textWriter{columns: whole.Columns, starts: make([]int, len(whole.Columns)+1)}
	for _, output := range outputs {
		file := textFile{spans: spansOf(output.Schema.positionsIn(whole)), text: newSink(output.To)}
		switch f.Compression {
		case "gzip":
			file.compressor = newGzipStream(file.text)
		case Fragment.Compression:
			file.compressor = newFragmentStream(file.text)
		}
		if file.compressor != nil {
			file.text, file.compressed = newSink(file.compressor), file.text
		}
		w.files = append(w.files, file)
	}
	return w
}

func spansOf(positions []int) []span {
	var spans []span
	for _, at := range positions {
		if last := len(spans) - 1; last >= 0 && spans[last].end == at {
			spans[last].end++
		} else {
			spans = append(spans, span{at, at + 1})
		}
	}
	return spans
}

func (w *textWriter) Write(row []Value) {
	first := w.files[0].text
	buf, columns, starts := first.buf, w.columns[:len(row)], w.starts[:len(row)+1]
	same := 0
	if row[0].Same > 0 && len(buf) > 0 && len(buf) == starts[len(row)] { // the last row is still there
		same = min(row[0].Same, len(row)-1)
		shift := len(buf) - starts[0]
		buf = append(buf, buf[starts[0]:starts[same]]...)
		for i := range starts[:same] {
			starts[i] += shift
		}
	}
	for i := same; i < len(row); i++ {
		starts[i] = len(buf)
		switch cell, kind := &row[i], columns[i].Type; {
		case kind == String && cell.Text != nil:
			buf = bytesutil.Append(buf, unlikeNull(cell.Text))
		case kind == String || cell.Number == Null:
			buf = append(buf, null...)
		case kind == Percent:
			buf = appendHundredths(buf, cell.Number)
		default:
			buf = strconv.AppendInt(buf, cell.Number, 10)
		}
		buf = append(buf, separator)
	}
	starts[len(row)] = len(buf)
	for i := 1; i < len(w.files); i++ {
		file := &w.files[i]
		part := file.text.buf
		for _, s := range file.spans {
			part = append(part, buf[starts[s.first]:starts[s.end]]...)
		}
		file.text.endRow(part)
	}
	first.endRow(buf)
	w.rows++
}

// endRow takes back buf with a row appended, whose last separator becomes its end.
func (s *sink) endRow(buf []byte) {
	buf[len(buf)-1] = '\n'
	s.buf = buf
	s.drainIfFull()
}

func appendHundredths(dst []byte, n int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	return append(strconv.AppendInt(dst, n/100, 10), '.', byte('0'+n/10%10), byte('0'+n%10))
}

func (w *textWriter) Close() (rows int64, err error) {
	for _, file := range w.files {
		err = cmp.Or(err, file.text.close())
		if file.compressor != nil {
			err = cmp.Or(err, file.compressor.finish(w.rows), file.compressed.close())
		}
	}
	w.files = nil
	return w.rows, err
}

type gzipStream struct{ *gzip.Writer }

// Rows repeat so much that the higher levels save little for their time.
const gzipLevel = gzip.BestSpeed

var gzipStreams = sync.Pool{New: func() any {
	return must(gzip.NewWriterLevel(nil, gzipLevel))
}}

func newGzipStream(to io.Writer) gzipStream {
	s := gzipStream{gzipStreams.Get().(*gzip.Writer)}
	s.Reset(to)
	return s
}

func (s gzipStream) finish(int64) error {
	defer gzipStreams.Put(s.Writer)
	return s.Close()
}
