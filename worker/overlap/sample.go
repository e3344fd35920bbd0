package overlap

import (
	"context"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/shuffle/segment"
)

const (
	// sampleBuckets are the first buckets. They hold a random eighth of the visitors.
	sampleBuckets = segment.Buckets / 8
	// enoughSampled is how many page views both files must have in the sample for it to speak for them.
	enoughSampled = 64
	// maxSampledFiles bounds the time that it takes to look at every pair.
	maxSampledFiles = 256
)

// areClearlyApart reports whether a sample shows that no two files overlap. That is so on most days
// with a file for each server, and saves reading most of their page views.
func (f *finder) areClearlyApart(ctx context.Context) (bool, error) {
	if len(f.Files) > maxSampledFiles {
		return false, nil
	}
	sample, err := f.countPageViews(ctx, segment.Query{End: sampleBuckets})
	if err != nil {
		return false, err
	}
	// A pair is undecided if it has few page views in its common period, as where one file just reaches into another.
	var undecided []pair
	var periods source.Period // contains the common periods of them all
	for later := range int32(len(f.Files)) {
		for earlier := range later {
			p := pair{earlier, later}
			common := f.Files[earlier].Intersect(f.Files[later].Period)
			if common.IsEmpty() {
				continue
			}
			fewer := sample.fewerPageViews(p)
			if fewer >= enoughSampled && 2*sample.shared[p] < fewer {
				continue
			}
			if sample.shared[p] > 0 {
				return false, nil
			}
			if len(undecided) == 0 {
				periods = common
			}
			undecided = append(undecided, p)
			periods = source.Period{From: min(periods.From, common.From), To: max(periods.To, common.To)}
		}
	}
	if len(undecided) == 0 {
		return true, nil
	}
	rest := f.pageViews.buckets()
	rest.First = sampleBuckets
	rest.Earliest = periods.From * 1e9
	rest.Latest = (periods.To+1)*1e9 - 1
	counted, err := f.countPageViews(ctx, rest)
	if err != nil {
		return false, err
	}
	for _, p := range undecided {
		if counted.shared[p] > 0 {
			return false, nil
		}
	}
	return true, nil
}
