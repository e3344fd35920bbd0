package textid

import (
	"strconv"
	"testing"
)

func TestASharedMemoRunsOnceForEachTextAndStaysBounded(t *testing.T) {
	runs := 0
	isEven := NewSharedMemo(func(text []byte) bool {
		runs++
		return text[len(text)-1]%2 == 0
	})
	const texts = maxSharedTexts + 10
	for i := range 2 * texts {
		if n := i / 2; *isEven.Of(strconv.AppendInt(nil, int64(n), 10)) != (n%2 == 0) {
			t.Fatalf("wrong for %d", n)
		}
	}
	if runs != texts || isEven.byText.Size(0) > 8<<20 {
		t.Errorf("%d runs for %d texts, in %d bytes", runs, texts, isEven.byText.Size(0))
	}
}

func TestASharedMemoKeepsFewValues(t *testing.T) {
	same := NewSharedMemo(func(text []byte) string { return string(text) })
	for i := range maxSharedValues + 10 {
		if text := strconv.Itoa(i); *same.Of([]byte(text)) != text {
			t.Fatalf("wrong for %d", i)
		}
	}
	if len(same.values) != 10 || len(same.byValue) != 10 {
		t.Errorf("it keeps %d values, and %d in its map", len(same.values), len(same.byValue))
	}
}
