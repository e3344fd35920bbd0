package table

import (
	"cmp"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

const separator = '\x01'

// A textWriter writes Hive's default text. It formats a row once, for its first
// file. The other files copy their columns from there.
type textWriter struct {
	types   []Type // of the columns
	derived []derivedText
	files   []textFile
	starts  []int // where each value of the latest row begins in the first file's buffer, then where the row ends
	rows    int64
}

// A derivedText is a column with a Derive function, and where that and its source stand in a row.
type derivedText struct {
	position, source int
	of               func(source []byte) []byte
}

type textFile struct {
	spans      []span // the file's columns among the writer's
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
	w := &textWriter{starts: make([]int, len(whole.Columns)+1)}
	for i, column := range whole.Columns {
		w.types = append(w.types, column.Type)
		if column.Derive != nil {
			w.derived = append(w.derived, derivedText{position: i, source: whole.sourceOf(column), of: column.Derive})
		}
	}
	for _, output := range outputs {
		file := textFile{spans: spansOf(output.Schema.positionsIn(whole)), text: newSink(output.To)}
		switch f.Compression {
		case "gzip":
			file.compressor = newGzipStream(file.text)
		case Fragment.Compression:
			file.compressor = newFragmentStream(file.text)
		}
		if file.compressor != nil {
			file.compressed = file.text
			file.text = newSink(file.compressor)
		}
		w.files = append(w.files, file)
	}
	return w
}

func spansOf(positions []int) []span {
	var spans []span
	for _, at := range positions {
		last := len(spans) - 1
		if last >= 0 && spans[last].end == at {
			spans[last].end++
		} else {
			spans = append(spans, span{at, at + 1})
		}
	}
	return spans
}

func (w *textWriter) Write(row []Value) {
	w.derive(row)
	first := w.files[0].text
	buf, repeated := first.buf, 0
	if row[0].Repeated > 0 {
		buf, repeated = w.repeatValues(buf, min(row[0].Repeated, len(row)-1))
	}
	// Slicing to the row's length spares the loop its bounds checks.
	types := w.types[:len(row)]
	starts := w.starts[:len(row)+1]
	for i := repeated; i < len(row); i++ {
		starts[i] = len(buf)
		value, kind := &row[i], types[i]
		switch {
		case kind == String && value.Text != nil:
			buf = bytesutil.Append(buf, escapeNull(value.Text))
			buf = append(buf, separator)
		case kind == String || value.Number == Null:
			buf = append(buf, null+string(separator)...)
		default:
			buf = appendNumber(buf, kind, value.Number)
			buf = append(buf, separator)
		}
	}
	starts[len(row)] = len(buf)
	for i := 1; i < len(w.files); i++ {
		file := &w.files[i]
		subset := file.text.buf
		for _, s := range file.spans {
			subset = append(subset, buf[starts[s.first]:starts[s.end]]...)
		}
		file.text.endRow(subset)
	}
	first.endRow(buf)
	w.rows++
}

// derive fills the derived columns of a row.
func (w *textWriter) derive(row []Value) {
	for _, d := range w.derived {
		var text []byte
		if source := row[d.source].Text; source != nil {
			text = d.of(source)
		}
		row[d.position].Text = text
	}
}

// repeatValues appends the first n values of the previous row, if that is still
// in the buffer. It returns how many values it appended.
func (w *textWriter) repeatValues(buf []byte, n int) (_ []byte, appended int) {
	previousEnd := w.starts[len(w.types)]
	if len(buf) == 0 || len(buf) != previousEnd {
		return buf, 0
	}
	shift := len(buf) - w.starts[0]
	buf = append(buf, buf[w.starts[0]:w.starts[n]]...)
	for i := range n {
		w.starts[i] += shift
	}
	return buf, n
}

// endRow takes back the sink's buffer with a row appended, and turns the row's last separator into a newline.
func (s *sink) endRow(buf []byte) {
	buf[len(buf)-1] = '\n'
	s.buf = buf
	s.drainIfFull()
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
