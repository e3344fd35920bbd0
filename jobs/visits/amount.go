package visits

import (
	"bytes"
	"math"
	"strconv"

	"github.com/clickmill/clickmill/internal/model"
)

// An Amount is a sum of revenues. It is kept in integers, so that the order in
// which they are added can't change it.
type Amount struct {
	Lines        int64 // that logged a revenue
	units, nanos int64
}

const (
	nanosPerUnit = 1_000_000_000
	// maxRevenue is far above any real order, and low enough for sums not to overflow.
	maxRevenue = 1e15
)

// RevenueOf returns the revenue that a line logged, to nine decimals.
func RevenueOf(r *model.Record) Amount {
	text := r.Attributes.Get(model.Revenue)
	if text == nil {
		return Amount{}
	}
	revenue, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(math.Abs(revenue) < maxRevenue) { // written so that NaN is left out too
		return Amount{}
	}
	// The decimals are taken from the shortest text that gives this float. Arithmetic would add its rounding error.
	var buf [32]byte
	shortest := strconv.AppendFloat(buf[:0], math.Abs(revenue), 'f', -1, 64)
	amount := Amount{Lines: 1, units: int64(revenue), nanos: nanosOf(shortest)}
	if revenue < 0 {
		amount.nanos = -amount.nanos
	}
	return amount
}

// nanosOf returns the first nine decimals of a number.
func nanosOf(number []byte) (nanos int64) {
	_, decimals, _ := bytes.Cut(number, []byte("."))
	for place := range 9 {
		nanos *= 10
		if place < len(decimals) {
			nanos += int64(decimals[place] - '0')
		}
	}
	return nanos
}

// Add adds another amount to a.
func (a *Amount) Add(other Amount) {
	a.Lines += other.Lines
	a.units += other.units
	a.nanos += other.nanos
}

// Float returns the float that is nearest to the amount.
func (a Amount) Float() float64 {
	units := a.units + a.nanos/nanosPerUnit
	nanos := a.nanos % nanosPerUnit
	if units > 0 && nanos < 0 {
		units--
		nanos += nanosPerUnit
	}
	if units < 0 || nanos < 0 {
		return -Amount{units: -units, nanos: -nanos}.Float()
	}
	// Dividing and adding floats would round twice. Parsing the decimal text rounds once.
	var buf [32]byte
	text := strconv.AppendInt(buf[:0], units, 10)
	point := len(text)
	text = strconv.AppendInt(text, nanosPerUnit+nanos, 10) // the leading 1 keeps the zeros, and makes room for the point
	text[point] = '.'
	nearest, _ := strconv.ParseFloat(string(text), 64)
	return nearest
}

// AmountCounters is how many consecutive counters an Amount takes.
const AmountCounters = 3

// AddTo adds the amount to the counters that begin at first.
func (a Amount) AddTo(counts model.Counts, first int) {
	if a.Lines > 0 {
		counts.Add(first, a.Lines)
		counts.Add(first+1, a.units)
		counts.Add(first+2, a.nanos)
	}
}

// AmountAt is the reverse of AddTo.
func AmountAt(counts model.Counts, first int) Amount {
	return Amount{Lines: counts.Value(first), units: counts.Value(first + 1), nanos: counts.Value(first + 2)}
}
