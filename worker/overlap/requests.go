package overlap

import (
	"cmp"
	"context"
	"slices"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// screenOtherRequests returns the pairs that may overlap although one file has no page view in the
// period that both cover, such as a log and a piece of it with only assets.
// It learns from s, the screening of the page views, when each file has those.
func (f *finder) screenOtherRequests(ctx context.Context, s *screening) ([]candidate, error) {
	periods := f.periodsWithoutPageViews(s)
	if len(periods) == 0 {
		return nil, nil
	}
	q := segment.Query{End: segment.AllBuckets}
	if f.classifier.bucketsSuffice() {
		q.First = segment.Buckets
	}
	q = during(q, source.Period{From: periods[0].From, To: periods[len(periods)-1].To})
	requests, err := f.countLines(ctx, q, func(e *segment.Entry) bool {
		second := e.Time / 1e9
		i, _ := slices.BinarySearchFunc(periods, second, func(p source.Period, second int64) int { return cmp.Compare(p.To, second) })
		return i < len(periods) && periods[i].Contains(second) && f.classifier.classify(e).evidence == otherRequests
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(requests.candidates(otherRequests), func(c candidate) bool {
		hasPageViews := func(file int32) bool {
			return !s.histograms[file].seen.Intersect(c.periods[withStrays]).IsEmpty()
		}
		return hasPageViews(c.earlier) && hasPageViews(c.later)
	}), nil
}

// periodsWithoutPageViews returns, merged and in order, the periods of the files that have no page view, and
// those in which a file meets another only before its first page view or after its last. Most days have none.
func (f *finder) periodsWithoutPageViews(s *screening) []source.Period {
	var starts, ends []int64
	for _, file := range f.Files {
		starts = append(starts, file.From)
		ends = append(ends, file.To)
	}
	slices.Sort(starts)
	slices.Sort(ends)
	var periods []source.Period
	for i, file := range f.Files {
		seen := s.histograms[i].seen
		if seen.IsEmpty() {
			periods = append(periods, file.Period)
			continue
		}
		endsBefore, _ := slices.BinarySearch(ends, seen.From)
		if endsBefore > 0 {
			periods = append(periods, source.Period{From: file.From, To: ends[endsBefore-1]})
		}
		firstAfter, _ := slices.BinarySearch(starts, seen.To+1)
		if firstAfter < len(starts) {
			periods = append(periods, source.Period{From: starts[firstAfter], To: file.To})
		}
	}
	return mergePeriods(slices.DeleteFunc(periods, source.Period.IsEmpty))
}

func mergePeriods(periods []source.Period) (merged []source.Period) {
	slices.SortFunc(periods, func(a, b source.Period) int { return cmp.Compare(a.From, b.From) })
	for _, p := range periods {
		last := len(merged) - 1
		if last >= 0 && p.From <= merged[last].To {
			merged[last].To = max(merged[last].To, p.To)
		} else {
			merged = append(merged, p)
		}
	}
	return merged
}
