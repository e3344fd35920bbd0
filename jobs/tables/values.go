package tables

import (
	"math"
	"slices"
	"strconv"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/visits"
)

// constant returns a text with spare capacity, which lets bytesutil.Append copy it in one step.
func constant(text string) []byte { return slices.Grow([]byte(text), bytesutil.Slack) }

// fromAmount returns the value of a revenue. Like SQL's sum, it is NULL if no line had one.
func fromAmount(a visits.Amount) int64 {
	if a.Lines == 0 {
		return table.Null
	}
	return table.FromFloat(a.Float())
}

// castToDouble returns the value of a decimal text. What is no number is NULL.
func castToDouble(text []byte) int64 {
	if len(text) == 0 {
		return table.Null
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return table.Null
	}
	return table.FromFloat(f)
}

// castToBigInt casts as Hive does: a fraction is dropped, and what is no number is NULL.
func castToBigInt(text []byte) int64 {
	if len(text) == 0 {
		return table.Null
	}
	if n, err := strconv.Atoi(string(text)); err == nil {
		return int64(n)
	}
	if f, err := strconv.ParseFloat(string(text), 64); err == nil && math.Abs(f) < math.MaxInt64 {
		return int64(f)
	}
	return table.Null
}

// nullIfNegative returns the value of a status or a size, which a record stores as negative if it has none.
func nullIfNegative(n int64) int64 {
	if n < 0 {
		return table.Null
	}
	return n
}
