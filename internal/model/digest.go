package model

import (
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// A TextID stands for a text within one process. At 128 bits, and with a seed
// that no author of a log can know, it is as good as the text. As a map's key
// it saves fetching the text from memory to compare it.
type TextID struct{ Hi, Lo uint64 }

var textSeed = rand.Uint64()

// IDOf returns the TextID of text.
func IDOf(text []byte) TextID { return TextID(xxh3.Hash128Seed(text, textSeed)) }
