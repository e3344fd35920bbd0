package overlap

import (
	"context"
	"encoding/binary"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// addDensePeriods gives each candidate the period that both its files cover without their stray lines.
// A short overlap needs the edges to the second, so this sorts the times of the page views.
func (f *finder) addDensePeriods(ctx context.Context, candidates []candidate) error {
	dense := map[int32]source.Period{}
	for _, c := range candidates {
		dense[c.earlier] = f.Files[c.earlier].Period
		dense[c.later] = f.Files[c.later].Period
	}
	inputs := f.inputsOf(func(file int32) bool {
		_, isCandidate := dense[file]
		return isCandidate
	})
	sorter := shuffle.NewSorter(f.Memory / 2)
	defer sorter.Close()
	err := f.scanFiles(ctx, inputs, f.classifier.buckets(), f.classifier.isPageView, func(file int32, e *segment.Entry) {
		key := uint64(file)<<32 | uint64(e.Time/1e9-f.Files[file].From)
		binary.BigEndian.PutUint64(sorter.Reserve(key, 8), key)
	})
	if err != nil {
		return err
	}
	var current int32
	var seconds []source.Bin // of the current file
	endFile := func() {
		if len(seconds) > 0 {
			dense[current] = source.DensePeriod(seconds)
		}
		seconds = seconds[:0]
	}
	err = sorter.Drain(ctx, func(record []byte) {
		if file := int32(binary.BigEndian.Uint32(record)); file != current {
			endFile()
			current = file
		}
		second := f.Files[current].From + int64(binary.BigEndian.Uint32(record[4:]))
		if len(seconds) == 0 || seconds[len(seconds)-1].From != second {
			seconds = append(seconds, source.Bin{Period: source.Period{From: second, To: second}})
		}
		seconds[len(seconds)-1].Lines++
	})
	endFile()
	for i, c := range candidates {
		candidates[i].periods[withoutStrays] = dense[c.earlier].Intersect(dense[c.later])
	}
	return err
}
