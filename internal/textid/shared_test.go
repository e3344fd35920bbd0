package textid

import (
	"strconv"
	"testing"
)

func TestASharedTestRunsOnceForEachTextAndStaysBounded(t *testing.T) {
	runs := 0
	isEven := NewSharedTest(func(text []byte) bool {
		runs++
		return text[len(text)-1]%2 == 0
	})
	const texts = maxSharedTexts + 10
	for i := range 2 * texts {
		if n := i / 2; isEven.Of(strconv.AppendInt(nil, int64(n), 10)) != (n%2 == 0) {
			t.Fatalf("wrong for %d", n)
		}
	}
	if runs != texts || isEven.results.Size(0) > 8<<20 {
		t.Errorf("%d runs for %d texts, in %d bytes", runs, texts, isEven.results.Size(0))
	}
}
