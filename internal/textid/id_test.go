package textid

import (
	"slices"
	"testing"
)

func TestAnIDDoesNotDependOnSpareCapacity(t *testing.T) {
	data := []byte("a text of more than twelve bytes")
	for length := range data {
		if text := data[:length]; Of(text) != Of(slices.Clip(text)) {
			t.Errorf("the ID of %q depends on what follows it", text)
		}
	}
}

func TestTextsThatDifferInABitOrInLengthKeepTheirOwnNumbers(t *testing.T) {
	var texts [][]byte
	for length := range 20 {
		texts = append(texts, make([]byte, length))
		for bit := range 8 * length {
			text := make([]byte, length)
			text[bit/8] = 1 << (bit % 8)
			texts = append(texts, text)
		}
	}
	var m Map
	for i, text := range texts {
		if other, known := m.Get(Of(text)); known {
			t.Fatalf("%q is taken for %q", text, texts[other])
		}
		m.Add(Of(text), uint32(i))
	}
	for i, text := range texts {
		if got, known := m.Get(Of(text)); !known || got != uint32(i) {
			t.Fatalf("%q has %d, %v; want %d", text, got, known, i)
		}
	}
}
