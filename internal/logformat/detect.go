package logformat

import (
	"bytes"
)

type sample [][]byte

var namedFormats = map[string]func(*config, sample) Parser{}

// Detect returns the parser for the file that begins with head.
func Detect(head []byte, o *Options) (Parser, error) {
	c, err := o.compiled()
	if err != nil {
		return nil, err
	}
	if c.given != nil {
		return c.given(c, bytes.SplitN(head, []byte("\n"), 2)), nil
	}
	return newCombinedParser(c), nil
}
