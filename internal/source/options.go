package source

import (
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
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

// Digest identifies the options that change how lines are parsed. The extra
// fields that --uid keeps are not among them. With no flag it is empty.
func (o *Options) Digest() string {
	parsing := *o
	parsing.Extra = nil
	flags, _ := json.Marshal(parsing) // plain data always encodes
	if string(flags) == "{}" {
		return ""
	}
	return fmt.Sprintf("%016x", xxh3.Hash(flags))
}

// charset returns the character set that --encoding names, or nil for UTF-8, which needs no decoding.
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
