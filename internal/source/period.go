package source

// A Period is the instants from one second to another, both included.
type Period struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// IsEmpty reports whether the period has no second.
func (p Period) IsEmpty() bool { return p.To < p.From }

// Contains reports whether a second is in the period.
func (p Period) Contains(second int64) bool { return p.From <= second && second <= p.To }

// Intersect returns the seconds that are in both periods.
func (p Period) Intersect(other Period) Period {
	return Period{From: max(p.From, other.From), To: min(p.To, other.To)}
}

// A Bin counts the lines of a period.
type Bin struct {
	Period
	Lines int64
}

// strayDensity is how sparse lines must be, compared with those in the middle of their file, to be strays.
const strayDensity = 0.1

// DensePeriod returns the period of a file's lines without its strays, such as late events or a
// line with a wrong clock. It starts from the middle three fifths of the lines, and widens that
// as far as the added lines are not much sparser. The bins must be in order, with at least one line.
func DensePeriod(bins []Bin) Period {
	var total int64
	for _, bin := range bins {
		total += bin.Lines
	}
	first, last := 0, len(bins)-1
	var before, after int64
	for before+bins[first].Lines <= total/5 {
		before += bins[first].Lines
		first++
	}
	for after+bins[last].Lines <= total/5 {
		after += bins[last].Lines
		last--
	}
	middle := Period{From: bins[first].From, To: bins[last].To}
	linesPerSecond := strayDensity * float64(total-before-after) / float64(middle.To-middle.From+1)

	// widen goes outward from a bin, and returns the bin up to which the lines exceed linesPerSecond by the most.
	widen := func(start, step int, distance func(Bin) int64) int {
		best := start
		var lines, bestGain float64
		for i := start + step; i >= 0 && i < len(bins); i += step {
			lines += float64(bins[i].Lines)
			gain := lines - linesPerSecond*float64(distance(bins[i]))
			if gain > bestGain {
				best, bestGain = i, gain
			}
		}
		return best
	}
	first = widen(first, -1, func(b Bin) int64 { return middle.From - b.From })
	last = widen(last, +1, func(b Bin) int64 { return b.To - middle.To })
	return Period{From: bins[first].From, To: bins[last].To}
}
