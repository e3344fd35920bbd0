package visits

import (
	"github.com/clickmill/clickmill/internal/bytesutil"
)

// KeySeparator stands between the texts of a key. Stored texts have no control
// bytes, which leaves those free to separate texts and to mark NULL.
const KeySeparator = 1

var nullKey = []byte{0}

// TextKey returns the Aggregator key of a text that may be NULL.
func TextKey(text []byte) []byte {
	if text == nil {
		return nullKey
	}
	return text
}

// KeyText is the reverse of TextKey.
func KeyText(key []byte) []byte {
	if len(key) == 1 && key[0] == nullKey[0] {
		return nil
	}
	return key
}

// JoinKey appends a key made of several texts, any of which may be NULL.
func JoinKey(key []byte, texts ...[]byte) []byte {
	for _, text := range texts {
		key = bytesutil.Append(key, TextKey(text))
		key = append(key, KeySeparator)
	}
	return key[:len(key)-1]
}

// KeyPart returns one of the texts that JoinKey joined, counted from 0.
func KeyPart(key []byte, part int) []byte {
	for range part {
		key = key[len(bytesutil.Before(key, KeySeparator))+1:]
	}
	return KeyText(bytesutil.Before(key, KeySeparator))
}
