package overlap

import (
	"context"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A comparison decides which candidates overlap, and which of their lines are repeats.
type comparison struct {
	*finder
	candidates []candidate
	// listedUnder has each candidate under just one of its files: the one that is in fewer. So finding
	// the candidates among a line's files stays cheap when one large file overlaps a thousand small ones.
	listedUnder [][]*candidate
	counters    [][evidenceKinds]periodCounter // by file

	inputs   []input
	isRepeat []uint64 // a bit for each line of the inputs, by its ordinal
	result   Result

	// These describe the line that is being drained.
	holders []occurrence // one summary for each file that has the line
	placeOf []int32      // by file: its index in holders, if it is there at all
	groups  []group      // one for each of holders
	shared  map[pair]int64
}

// An input is a segment with lines of the candidates, or with repeats.
type input struct {
	model.Segment
	holdsRepeats bool
	first, end   int64 // the ordinals of its lines
}

// A group is the holders of a line that overlap, directly or through others.
// It is a node of a union-find structure, whose root is the group's earliest holder.
type group struct {
	parent int32
	// At the root: the highest count so far, and the sums of repeats and of newly read lines.
	most, repeats, newLines int64
	// For each holder: how many of its occurrences are yet to be marked as repeats.
	toMark int64
}

func newComparison(f *finder, candidates []candidate) *comparison {
	files := len(f.Files)
	c := &comparison{
		finder: f, candidates: candidates, shared: map[pair]int64{},
		listedUnder: make([][]*candidate, files), counters: make([][evidenceKinds]periodCounter, files), placeOf: make([]int32, files),
	}
	degree := make([]int, files)
	for _, candidate := range candidates {
		for _, file := range []int32{candidate.earlier, candidate.later} {
			degree[file]++
			for _, period := range candidate.periods {
				if !period.IsEmpty() {
					c.counters[file][candidate.evidence].watch(period)
				}
			}
		}
	}
	for i := range candidates {
		file := candidates[i].later
		if degree[candidates[i].earlier] < degree[file] {
			file = candidates[i].earlier
		}
		c.listedUnder[file] = append(c.listedUnder[file], &candidates[i])
	}
	isCandidate := func(chunk int64) bool {
		file, found := f.fileOf[chunk]
		return found && degree[file] > 0
	}
	for _, s := range f.Counted {
		if slices.ContainsFunc(s.ChunkIDs, isCandidate) {
			c.inputs = append(c.inputs, input{Segment: s})
		}
	}
	for _, s := range f.Repeats {
		c.inputs = append(c.inputs, input{Segment: s, holdsRepeats: true})
	}
	return c
}

// run sorts the lines twice. Which of a line's occurrences are repeats depends on which
// files overlap, and that is known only once all lines have been counted.
func (c *comparison) run(ctx context.Context) error {
	toCount := shuffle.NewSorter(c.Memory / 3)
	defer toCount.Close()
	toMark := shuffle.NewSorter(c.Memory / 3)
	defer toMark.Close()
	if err := c.load(ctx, toCount); err != nil {
		return err
	}
	if err := c.countShared(ctx, toCount, toMark); err != nil {
		return err
	}
	for file, candidates := range c.listedUnder {
		c.listedUnder[file] = slices.DeleteFunc(candidates, func(candidate *candidate) bool { return !c.overlaps(candidate) })
	}
	if err := c.markRepeats(ctx, toMark); err != nil {
		return err
	}
	for _, p := range slices.SortedFunc(maps.Keys(c.shared), comparePairs) {
		c.result.Shared = append(c.result.Shared, Shared{Earlier: int(p.earlier), Later: int(p.later), Lines: c.shared[p]})
	}
	return nil
}

// scan visits the lines of some inputs, in order, with the index of the input.
func (c *comparison) scan(ctx context.Context, inputs []input, visit func(i int, e *segment.Entry)) error {
	ranked := make([]segment.Input, len(inputs))
	for i, in := range inputs {
		// Ranks are not needed here, so they can tell the inputs apart.
		ranked[i] = segment.Input{Segment: in.Segment, FileRanks: slices.Repeat([]int64{int64(i)}, len(in.ChunkIDs))}
	}
	return c.reader.Scan(ctx, ranked, segment.Everything, func(e *segment.Entry) { visit(int(e.FileRank), e) })
}

// load numbers the lines of the inputs, and sorts those that lie in a candidate's period.
func (c *comparison) load(ctx context.Context, sorter *shuffle.Sorter) error {
	c.forEachCounter((*periodCounter).start)
	identifier := Identifier{MixedReaders: c.MixedReaders}
	var lines int64
	err := c.scan(ctx, c.inputs, func(i int, e *segment.Entry) {
		o := occurrence{position: e.Position, ordinal: lines, second: e.Time / 1e9, count: 1}
		if c.inputs[i].end == 0 {
			c.inputs[i].first = lines
		}
		lines++
		c.inputs[i].end = lines
		file, found := c.fileOf[e.ChunkID]
		if !found || !c.mayMatter(file, o.second) {
			return
		}
		o.file = int32(file)
		o.line = identifier.ID(e)
		kind := c.classifier.classify(e)
		o.evidence = kind.evidence
		o.verdict = kind.verdict
		counter := &c.counters[file][o.evidence]
		if counter.mayMatter(o.second) {
			counter.add(o.second)
		}
		if e.ChunkID > c.LastOldID {
			o.newCount = 1
		}
		o.addTo(sorter)
	})
	c.forEachCounter((*periodCounter).finish)
	c.isRepeat = make([]uint64, lines/64+1)
	return err
}

func (c *comparison) forEachCounter(do func(*periodCounter)) {
	for file := range c.counters {
		for kind := range evidenceKinds {
			do(&c.counters[file][kind])
		}
	}
}

// mayMatter reports whether a file's line of that second may be in a candidate's period.
func (c *comparison) mayMatter(file int, second int64) bool {
	counters := &c.counters[file]
	return counters[noEvidence].mayMatter(second) || counters[pageViews].mayMatter(second) || counters[otherRequests].mayMatter(second)
}

// countShared counts the deciding lines that each candidate shares. It passes
// the occurrences on to next, with summaries for the lines that several files have.
func (c *comparison) countShared(ctx context.Context, sorted, next *shuffle.Sorter) error {
	endLine := func() {
		if len(c.holders) > 1 {
			c.forEachCandidate(c.addShared)
			for i := range c.holders {
				c.holders[i].addTo(next)
			}
		}
		c.holders = c.holders[:0]
	}
	var o occurrence
	err := sorted.Drain(ctx, func(record []byte) {
		o.decode(record)
		o.addTo(next)
		if len(c.holders) > 0 && c.holders[0].line != o.line {
			endLine()
		}
		if last := len(c.holders) - 1; last >= 0 && c.holders[last].file == o.file {
			c.holders[last].count++
			c.holders[last].newCount += o.newCount
			return
		}
		o.isSummary = true
		c.addHolder(o)
	})
	endLine()
	return err
}

func (c *comparison) addHolder(summary occurrence) {
	c.placeOf[summary.file] = int32(len(c.holders))
	c.holders = append(c.holders, summary)
}

func (c *comparison) holds(file int32) bool {
	place := int(c.placeOf[file])
	return place < len(c.holders) && c.holders[place].file == file
}

// forEachCandidate visits the candidates whose files both have the current line.
func (c *comparison) forEachCandidate(visit func(*candidate)) {
	for i := range c.holders {
		for _, candidate := range c.listedUnder[c.holders[i].file] {
			if c.holds(candidate.earlier) && c.holds(candidate.later) {
				visit(candidate)
			}
		}
	}
}

func (c *comparison) addShared(candidate *candidate) {
	a, b := &c.holders[c.placeOf[candidate.earlier]], &c.holders[c.placeOf[candidate.later]]
	for i, period := range candidate.periods {
		if a.evidence == candidate.evidence && period.Contains(a.second) {
			candidate.shared[i] += min(a.count, b.count)
		}
	}
}

func (c *comparison) overlaps(candidate *candidate) bool {
	for i, period := range candidate.periods {
		if period.IsEmpty() {
			continue
		}
		fewer := min(c.counters[candidate.earlier][candidate.evidence].in(period), c.counters[candidate.later][candidate.evidence].in(period))
		if isNineInTen(candidate.shared[i], fewer) {
			return true
		}
	}
	return candidate.isCertain
}

func (c *comparison) markRepeats(ctx context.Context, sorted *shuffle.Sorter) error {
	var o occurrence
	return sorted.Drain(ctx, func(record []byte) {
		o.decode(record)
		if len(c.holders) > 0 && c.holders[0].line != o.line {
			c.holders = c.holders[:0]
			c.groups = c.groups[:0]
		}
		if o.isSummary {
			c.addHolder(o)
			return
		}
		if len(c.holders) == 0 {
			return // only one file has the line
		}
		if len(c.groups) == 0 {
			c.groupHolders()
			c.countRepeats()
		}
		if g := &c.groups[c.placeOf[o.file]]; g.toMark > 0 {
			g.toMark--
			c.isRepeat[o.ordinal/64] |= 1 << (o.ordinal % 64)
			c.result.Lines++
		}
	})
}

// groupHolders joins those of the current line's files that overlap.
func (c *comparison) groupHolders() {
	for i := range c.holders {
		c.groups = append(c.groups, group{parent: int32(i)})
	}
	c.forEachCandidate(func(candidate *candidate) {
		a, b := c.rootOf(c.placeOf[candidate.earlier]), c.rootOf(c.placeOf[candidate.later])
		c.groups[max(a, b)].parent = min(a, b)
	})
}

func (c *comparison) rootOf(i int32) int32 {
	for c.groups[i].parent != i {
		c.groups[i].parent = c.groups[c.groups[i].parent].parent
		i = c.groups[i].parent
	}
	return i
}

// countRepeats lets each file add only the occurrences that it has beyond those of the earlier files of its group.
func (c *comparison) countRepeats() {
	for i, holder := range c.holders {
		root := &c.groups[c.rootOf(int32(i))]
		c.groups[i].toMark = min(holder.count, root.most)
		root.most = max(root.most, holder.count)
		root.repeats += c.groups[i].toMark
		root.newLines += holder.newCount
	}
	// For the summary it does not matter whether the new line or the old one has become the repeat.
	for i, holder := range c.holders {
		root := c.rootOf(int32(i))
		if int(root) == i {
			c.result.Skipped[holder.verdict] += min(c.groups[i].repeats, c.groups[i].newLines)
		} else if holder.newCount+c.holders[root].newCount > 0 {
			c.shared[pair{c.holders[root].file, holder.file}] += c.groups[i].toMark
		}
	}
}
