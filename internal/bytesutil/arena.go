package bytesutil

// An Arena holds copies of texts until Reset, without allocating for each.
type Arena struct{ buf []byte }

// Reset lets the arena reuse its space. It must be called before the first Copy.
func (a *Arena) Reset() {
	if a.buf == nil {
		a.buf = make([]byte, 0, 512)
	}
	a.buf = a.buf[:0]
}

// Copy returns a copy of text, which is nil only if text is.
func (a *Arena) Copy(text []byte) []byte {
	if text == nil {
		return nil
	}
	start := len(a.buf)
	a.buf = Append(a.buf, text)
	return a.buf[start:]
}
