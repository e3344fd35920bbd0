package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestValuesWithAndWithoutCodesShareADictionary(t *testing.T) {
	const second = 1_781_900_000
	schema := &Schema{Name: "coded", Columns: []Column{{Name: "clock", Type: String}, {Name: "ts", Type: BigInt}}}
	r := rand.New(rand.NewPCG(1, 2))
	var rows [][]Value
	for range 30_000 {
		// Most lie near the first, and the others beyond what a directIndex covers.
		n := second + r.Int64N(200)*[]int64{1, 1, 1, 5000, -5000}[r.IntN(5)]
		code := n - second // zero is no code
		numbers := []int64{n * 1000, n * 1000, n*1000 + 1, n, n + math.MaxUint32, code, math.MaxInt64}
		if len(rows) == 0 {
			numbers = numbers[:1]
		}
		rows = append(rows, []Value{{Text: fmt.Append(nil, "at ", n), Number: code}, {Number: numbers[r.IntN(len(numbers))]}})
	}
	checkRows(t, snappy, write(t, snappy, schema, rows), formatRows(schema, []int{0, 1}, rows))
}
