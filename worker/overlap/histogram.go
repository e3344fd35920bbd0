package overlap

import "github.com/clickmill/clickmill/internal/source"

const bins = 64

// A histogram counts some of a file's lines over its period.
type histogram struct {
	period source.Period
	seen   source.Period // from the first line that was added to the last
	width  int64         // of a bin, in seconds
	counts [bins]uint32
}

func newHistogram(period source.Period) histogram {
	return histogram{period: period, seen: source.Period{From: period.To + 1, To: period.From - 1}, width: (period.To-period.From)/bins + 1}
}

func (h *histogram) add(second int64) {
	h.counts[uint32(second-h.period.From)/uint32(h.width)]++
	h.see(source.Period{From: second, To: second})
}

func (h *histogram) see(p source.Period) {
	h.seen = source.Period{From: min(h.seen.From, p.From), To: max(h.seen.To, p.To)}
}

func (h *histogram) bin(i int) source.Bin {
	from := h.period.From + int64(i)*h.width
	return source.Bin{Period: source.Period{From: from, To: min(from+h.width-1, h.period.To)}, Lines: int64(h.counts[i])}
}

// atLeast returns a lower bound of the lines in a period.
func (h *histogram) atLeast(period source.Period) (lines int64) {
	for i := range bins {
		if bin := h.bin(i); period.From <= bin.From && bin.To <= period.To {
			lines += bin.Lines
		}
	}
	return lines
}

// innerDensePeriod returns the file's period without its stray lines, less a bin at each end.
func (h *histogram) innerDensePeriod() source.Period {
	var filled []source.Bin
	for i, count := range h.counts {
		if count > 0 {
			filled = append(filled, h.bin(i))
		}
	}
	if len(filled) == 0 {
		return h.period
	}
	period := source.DensePeriod(filled)
	// The dense lines may end anywhere in the outermost bins.
	return source.Period{From: period.From + h.width, To: period.To - h.width}
}
