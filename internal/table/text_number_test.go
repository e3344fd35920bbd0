package table

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestIntegersAreWrittenAsStrconvWritesThem(t *testing.T) {
	numbers := []int64{math.MaxInt64, math.MinInt64}
	for n := range int64(10_000) { // every value of each part of four digits
		numbers = append(numbers, n, -n, n*10_001)
	}
	for power := int64(1); power <= math.MaxInt64/10; power *= 10 {
		numbers = append(numbers, 10*power-1, 10*power, 10*power+1)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		numbers = append(numbers, r.Int64()>>r.IntN(63))
	}
	for _, n := range numbers {
		if got, want := string(appendInteger([]byte("x"), n)), "x"+strconv.FormatInt(n, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
