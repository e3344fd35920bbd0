package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// Options are the flags that say how to read logs.
type Options struct {
	logformat.Options
	Encoding string `json:"encoding,omitempty"`
}

// Check refuses options that no log could be read with.
func (o *Options) Check() error {
	if _, err := o.charset(); err != nil {
		return err
	}
	return o.Options.Check()
}

// Digest is the same for options that read lines alike, whatever they keep for --uid. With no flag it is empty.
func (o *Options) Digest() string {
	reading := *o
	reading.Extra = nil
	flags, _ := json.Marshal(reading) // plain data always encodes
	if string(flags) == "{}" {
		return ""
	}
	return fmt.Sprintf("%016x", xxh3.Hash(flags))
}

// charset returns nil for UTF-8, which is read as it stands.
func (o *Options) charset() (encoding.Encoding, error) {
	if o.Encoding == "" {
		return nil, nil
	}
	charset, err := htmlindex.Get(o.Encoding)
	if err != nil {
		return nil, model.Refusef("--encoding %q is not a character set like gbk, big5, shift_jis, windows-1252 or utf-16le", o.Encoding)
	}
	if charset == unicode.UTF8 {
		return nil, nil
	}
	return charset, nil
}

// Unreadable is the error for a file that can't be unpacked. It is no reason to stop a run.
type Unreadable struct{ Reason string }

func (u *Unreadable) Error() string { return u.Reason }

// A content is a file as the text that it holds: unpacked, and in UTF-8.
// Offsets and digests are those of this text.
type content struct {
	text       io.Reader
	stored     *stored
	packing    string
	transcoded bool
	release    func()
}

// seekable reports whether offsets in the text are offsets in the file.
func (c *content) seekable() bool { return c.packing == "" && !c.transcoded }

func (c *content) Read(p []byte) (int, error) {
	n, err := c.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = c.explain(err)
	}
	return n, err
}

// explain tells a failure of the store from one of the archive.
func (c *content) explain(err error) error {
	switch {
	case c.stored.err != nil:
		return c.stored.err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return &Unreadable{fmt.Sprintf("its %s archive is cut short", c.packing)}
	case errors.Is(err, zstd.ErrWindowSizeExceeded):
		return &Unreadable{"its zstd window is too large for this --memory"}
	default:
		return &Unreadable{fmt.Sprintf("its %s archive is damaged (%v)", c.packing, err)}
	}
}

func (c *content) close() {
	c.release()
	c.stored.close()
}

// otherArchives are told by their first bytes, to say more than that no line parses.
var otherArchives = []struct {
	name, magic string
	at          int
}{{"zip", "PK\x03\x04", 0}, {"xz", "\xFD7zXZ\x00", 0}, {"7z", "7z\xBC\xAF", 0}, {"tar", "ustar\x0000", 257}, {"tar", "ustar  \x00", 257}}

// decoders turn files into contents, one at a time, reusing their buffers.
type decoders struct {
	packed, unpacked bufio.Reader
	gzip             gzipMembers
}

func (d *decoders) open(file *stored, o *Options, memory int) (_ *content, err error) {
	c := &content{stored: file, release: func() {}}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	in := &d.packed
	in.Reset(file)
	var unpacked io.Reader
	switch magic, _ := in.Peek(4); { // a failure shows again in reading
	case bytes.HasPrefix(magic, []byte("\x1F\x8B")):
		c.packing, unpacked, err = "gzip", &d.gzip, d.gzip.reset(in)
	case string(magic) == "\x28\xB5\x2F\xFD", string(magic) == "\x50\x2A\x4D\x18": // pzstd begins with a frame to skip
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(max(memory, 8<<20)))); err == nil {
			c.packing, unpacked, c.release = "zstd", decoder, decoder.Close
		}
	case len(magic) == 4 && string(magic[:3]) == "BZh" && magic[3]-'1' < 9:
		c.packing, unpacked = "bzip2", bzip2.NewReader(in)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	if unpacked != nil {
		in = &d.unpacked
		in.Reset(unpacked)
	}
	start, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, c.explain(err)
	}
	for _, archive := range otherArchives {
		if bytes.HasPrefix(start[min(archive.at, len(start)):], []byte(archive.magic)) {
			return nil, &Unreadable{fmt.Sprintf("it is a %s archive: unpack it, or use gzip, zstd or bzip2", archive.name)}
		}
	}
	charset, err := o.charset()
	switch c.text = in; {
	case bytes.HasPrefix(start, []byte("\xFF\xFE")), bytes.HasPrefix(start, []byte("\xFE\xFF")):
		charset = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(start, byteOrderMark):
		charset = nil
	}
	if charset != nil {
		c.text, c.transcoded = transform.NewReader(in, charset.NewDecoder()), true
	}
	return c, err
}

// stored reads the bytes of a file from an offset. It asks the store for those
// before pause first, since a reader that expects to stop there mostly does.
type stored struct {
	ctx           context.Context
	open          Opener
	file          File
	offset, pause int64
	body          io.ReadCloser
	err           error
}

func (s *stored) Read(p []byte) (n int, err error) {
	for n == 0 && s.err == nil && len(p) > 0 {
		if s.body == nil {
			if s.offset >= s.file.Size {
				return 0, io.EOF
			}
			s.err = s.request()
			continue
		}
		n, err = s.body.Read(p)
		s.offset += int64(n)
		if errors.Is(err, io.EOF) {
			s.close()
		} else if errors.Is(err, io.ErrUnexpectedEOF) { // shorter than it was listed
			s.err = fmt.Errorf("%s: %w", s.file.URL, store.ErrChanged)
		} else {
			s.err = err
		}
	}
	return n, s.err
}

func (s *stored) request() error {
	root, key := locate(s.file.URL)
	tree, err := s.open(s.ctx, root)
	if err != nil {
		return err
	}
	end := s.file.Size
	if s.offset < s.pause {
		end = min(end, s.pause)
	}
	body, err := tree.Read(s.ctx, key, s.file.Version, s.offset, end-s.offset)
	if err == nil {
		s.body = body
	}
	return err
}

func (s *stored) close() {
	if s.body != nil {
		_ = s.body.Close()
		s.body = nil
	}
}
