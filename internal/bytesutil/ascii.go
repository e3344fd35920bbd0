package bytesutil

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsUpper reports whether c is an ASCII capital.
func IsUpper(c byte) bool { return c-'A' < 26 }

// IsLetter reports whether c is an ASCII letter. Setting the bit 0x20 turns a capital into its small letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// HasPrefix is bytes.HasPrefix for a prefix that is a string.
func HasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// HasSuffix is bytes.HasSuffix for a suffix that is a string.
func HasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

// AppendLower appends text with its ASCII letters in lower case.
func AppendLower(dst, text []byte) []byte {
	for _, c := range text {
		dst = append(dst, Lower(c))
	}
	return dst
}
