package model

import "github.com/clickmill/clickmill/internal/bytesutil"

// Printable is bytesutil.Printable, which callers are moving to.
func Printable(text []byte) bool { return bytesutil.Printable(text) }

// FirstOf is bytesutil.FirstOf, which callers are moving to.
func FirstOf(text []byte, a, b byte) int { return bytesutil.FirstOf(text, a, b) }
