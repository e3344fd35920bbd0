package overlap

import (
	"context"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/shuffle/segment"
)

const (
	// sampleBuckets are the first buckets. They hold a random eighth of the visitors.
	sampleBuckets = segment.Buckets / 8
	// enoughSampled is how many page views each of two files needs in the sample for it to be representative.
	enoughSampled = 64
	// maxSampledFiles bounds the time that it takes to look at every pair.
	maxSampledFiles = 256
)

// screenSample reports whether a sample shows that no two files overlap by their page views. That is
// so on most days with a file for each server, and saves reading most of their page views.
func (f *finder) screenSample(ctx context.Context) (sample *screening, areApart bool, err error) {
	if len(f.Files) > maxSampledFiles {
		return nil, false, nil
	}
	sample, err = f.countLines(ctx, segment.Query{End: sampleBuckets}, f.classifier.isPageView)
	if err != nil {
		return nil, false, err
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
			fewer := sample.fewerLines(p)
			if fewer >= enoughSampled && 2*sample.shared[p] < fewer {
				continue
			}
			if sample.shared[p] > 0 {
				return nil, false, nil
			}
			if len(undecided) == 0 {
				periods = common
			}
			undecided = append(undecided, p)
			periods = source.Period{From: min(periods.From, common.From), To: max(periods.To, common.To)}
		}
	}
	if len(undecided) == 0 {
		return sample, true, nil
	}
	rest := during(f.classifier.buckets(), periods)
	rest.First = sampleBuckets
	counted, err := f.countLines(ctx, rest, f.classifier.isPageView)
	if err != nil {
		return nil, false, err
	}
	for _, p := range undecided {
		if counted.shared[p] > 0 {
			return nil, false, nil
		}
	}
	for i := range sample.histograms {
		sample.histograms[i].see(counted.histograms[i].seen)
	}
	return sample, true, nil
}
