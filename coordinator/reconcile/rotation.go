package reconcile

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker/overlap"
)

const (
	// sampleSize is about how many of a source's lines are kept to tell when they happened.
	sampleSize = 512
	// fewLines is how many late lines may be all that a freshly rotated log has.
	fewLines = 10
	// maxDisorder is how many seconds out of order the lines of a log may be.
	maxDisorder = 60
)

// A sample tells when the lines of a source happened.
type sample struct {
	lines   int64
	all     source.Period
	dense   source.Period // without the stray lines
	stride  int64         // how many lines each of seconds stands for
	seconds []int64       // in order
}

// addSamples reads the samples of those sources that have none yet.
func (r *Reconciler) addSamples(ctx context.Context, samples map[*source.Source]*sample, sources []*source.Source) error {
	var missing []*source.Source
	var added []*sample
	for _, s := range sources {
		if samples[s] == nil {
			total := source.TotalOf(s.Chunks)
			samples[s] = &sample{lines: total.Lines, all: total.Period(), dense: total.Period(), stride: total.Lines/sampleSize + 1}
			missing = append(missing, s)
			added = append(added, samples[s])
		}
	}
	err := r.scan(ctx, missing, func(i int, e *segment.Entry) {
		if source.Fingerprint(e.Digest, e.Position)%uint64(added[i].stride) == 0 {
			added[i].seconds = append(added[i].seconds, e.Time/1e9)
		}
	})
	for _, s := range added {
		slices.Sort(s.seconds)
		bins := make([]source.Bin, len(s.seconds))
		for i, second := range s.seconds {
			bins[i] = source.Bin{Period: source.Period{From: second, To: second}, Lines: s.stride}
		}
		if len(bins) > 0 {
			s.dense = source.DensePeriod(bins)
		}
	}
	return err
}

// liesWithin reports whether most of the lines lie in the period where most of old's do.
func (s *sample) liesWithin(old *sample) bool {
	var within int64
	for _, second := range s.seconds {
		if old.dense.Contains(second) {
			within++
		}
	}
	isMost := 2*within > int64(len(s.seconds))
	isFew := within*s.stride <= fewLines && within*s.stride*10 < old.lines
	// A log that has just been rotated may begin a little before the old one ends.
	length := old.dense.To - old.dense.From
	beginsAtEnd := length > 0 && s.dense.From >= old.dense.To-min(maxDisorder, length/10)
	return isMost && !isFew && !beginsAtEnd
}

// commonPeriod returns the period in which an export that has only slid along would have every line of old.
// Where the two begin or end at different times it leaves a margin, because lines near the cut may be out of order.
func (s *sample) commonPeriod(old *sample) source.Period {
	common := old.all
	margin := min(maxDisorder, (s.dense.To-s.dense.From)/10) + 1
	if s.stride > 1 { // a sampled stray line may pass for the edge
		margin += (s.dense.To - s.dense.From) / 20
	}
	if s.all.From != old.all.From && s.dense.From > old.all.From {
		common.From = s.dense.From + margin
	}
	if s.all.To != old.all.To && s.dense.To < old.all.To {
		common.To = s.dense.To - margin
	}
	return common
}

// confirmEdits returns those of the suspects that are neither a rotation nor a sliding export.
func (r *Reconciler) confirmEdits(ctx context.Context, suspects []changedFile) ([]changedFile, error) {
	samples := map[*source.Source]*sample{}
	var sources []*source.Source
	for _, c := range suspects {
		sources = append(sources, c.file.content)
	}
	if err := r.addSamples(ctx, samples, sources); err != nil {
		return nil, err
	}
	// After a rotation only stray lines reach back to the old source, which then need not be read.
	suspects = slices.DeleteFunc(suspects, func(c changedFile) bool {
		return source.TotalOf(c.old.Chunks).Period().Intersect(samples[c.file.content].dense).IsEmpty()
	})
	for _, c := range suspects {
		sources = append(sources, c.old)
	}
	if err := r.addSamples(ctx, samples, sources); err != nil {
		return nil, err
	}
	suspects = slices.DeleteFunc(suspects, func(c changedFile) bool { return !samples[c.file.content].liesWithin(samples[c.old]) })

	periods := make([]source.Period, len(suspects))
	for i, c := range suspects {
		periods[i] = samples[c.file.content].commonPeriod(samples[c.old])
	}
	keepsOldLines, err := r.containOldLines(ctx, suspects, periods)
	if err != nil {
		return nil, err
	}
	var edited []changedFile
	for i, c := range suspects {
		if !keepsOldLines[i] {
			edited = append(edited, c)
		}
	}
	return edited, nil
}

// containOldLines reports, for each file, whether it shares a line with its old source, and has all the old lines of the given period.
func (r *Reconciler) containOldLines(ctx context.Context, files []changedFile, periods []source.Period) ([]bool, error) {
	// A record is a line's id, the index of its source, and its second. That index is even for a file's
	// new content and odd for its old one, so a line's occurrences in the new content come first.
	var sources []*source.Source
	for _, c := range files {
		sources = append(sources, c.file.content, c.old)
	}
	sorter := shuffle.NewSorter(r.options.Memory / 2)
	defer sorter.Close()
	var identifier overlap.Identifier
	err := r.scan(ctx, sources, func(i int, e *segment.Entry) {
		c := files[i/2]
		identifier.MixedReaders = c.file.content.ReaderVersion != c.old.ReaderVersion
		id := identifier.ID(e)
		record := sorter.Reserve(id.Hash(), len(id)+4+8)
		copy(record, id[:])
		binary.BigEndian.PutUint32(record[len(id):], uint32(i))
		binary.BigEndian.PutUint64(record[len(id)+4:], uint64(e.Time/1e9))
	})
	if err != nil {
		return nil, err
	}
	sharesAny := make([]bool, len(files))
	lacksAny := make([]bool, len(files))
	var line overlap.LineID
	file := -1
	unmatched := 0 // the occurrences of line in that file's new content that no old one has used up
	err = sorter.Drain(ctx, func(record []byte) {
		i := int(binary.BigEndian.Uint32(record[len(line):]))
		second := int64(binary.BigEndian.Uint64(record[len(line)+4:]))
		if i/2 != file || !bytes.Equal(record[:len(line)], line[:]) {
			copy(line[:], record)
			file = i / 2
			unmatched = 0
		}
		switch {
		case i%2 == 0:
			unmatched++
		case unmatched > 0:
			unmatched--
			sharesAny[file] = true
		case periods[file].Contains(second):
			lacksAny[file] = true
		}
	})
	keeps := make([]bool, len(files))
	for i := range keeps {
		keeps[i] = sharesAny[i] && !lacksAny[i]
	}
	return keeps, err
}
