package source

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// gzipMembers reads one member after another. Unlike a gzip.Reader, and like
// gzip itself, it passes over the NULs that pad a file to a block.
type gzipMembers struct {
	in     *bufio.Reader
	member gzip.Reader
}

func (g *gzipMembers) reset(in *bufio.Reader) error {
	g.in = in
	err := g.member.Reset(in)
	g.member.Multistream(false)
	return err
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			err = g.next()
		}
	}
	return n, err
}

func (g *gzipMembers) next() error {
	for {
		if b, err := g.in.ReadByte(); err != nil {
			return err
		} else if b != 0 {
			_ = g.in.UnreadByte() // never fails after a read
			return g.reset(g.in)
		}
	}
}
