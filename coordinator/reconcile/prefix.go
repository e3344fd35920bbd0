package reconcile

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A prefixCheck finds out, from the stored lines, which sources are prefixes of others.
//
// The manifest has the sum of the fingerprints of each source's lines. The check walks through
// each longer source once, keeps a running sum, and looks that up at every line. So its time
// depends on the number of lines, and not on the number of pairs of files.
type prefixCheck struct {
	superseded supersededBy // what it finds is added here
	longs      []*source.Source
	shorts     map[prefixKey][]*source.Source

	// These are for a short source whose last line has parsed but has no line ending. That line may be
	// cut short. Each is listed under the sum of its complete lines, with the long sources that have those.
	tails     map[prefixKey][]*source.Source
	tailLongs map[prefixKey][]*source.Source
}

// A prefixKey stands for the first lines of a source.
type prefixKey struct {
	firstLineKey
	sum uint64
}

// addGroup takes in sources with one firstLineKey. Only those that may begin with another are read.
func (c *prefixCheck) addGroup(group []*source.Source) {
	group = slices.DeleteFunc(group, func(s *source.Source) bool { return len(c.superseded[s]) > 0 })
	if len(group) < 2 || group[0].First == nil {
		return
	}
	// The size of the smallest source that begins in each way, as far as the manifest can tell.
	type beginning struct {
		head      source.Extent
		firstLine uint64
	}
	smallest := map[beginning]int64{}
	for _, s := range group {
		b := beginning{head: s.Head}
		if s.Head.To == s.Size() { // a longer source's head would be longer too, and so can't be compared
			b = beginning{firstLine: s.First.Digest}
		}
		if s.Head.To == s.Size() && source.CountsOf(s.Ended()).Parsed == 0 { // nor can its first line
			b = beginning{}
		}
		if size, found := smallest[b]; !found || s.Size() < size {
			smallest[b] = s.Size()
		}
		c.addShort(s)
	}
	for _, s := range group {
		mayBeginWith := func(b beginning) bool {
			size, found := smallest[b]
			return found && size < s.Size()
		}
		if mayBeginWith(beginning{head: s.Head}) || mayBeginWith(beginning{firstLine: s.First.Digest}) || mayBeginWith(beginning{}) {
			c.longs = append(c.longs, s)
		}
	}
}

func (c *prefixCheck) addShort(s *source.Source) {
	whole := prefixKey{firstLineKeyOf(s), fingerprintSum(s.Chunks)}
	c.shorts[whole] = append(c.shorts[whole], s)
	ended := prefixKey{whole.firstLineKey, fingerprintSum(s.Ended())}
	if ended == whole {
		return
	}
	if c.tails == nil {
		c.tails = map[prefixKey][]*source.Source{}
		c.tailLongs = map[prefixKey][]*source.Source{}
	}
	c.tails[ended] = append(c.tails[ended], s)
}

func (r *Reconciler) checkPrefixes(ctx context.Context, c *prefixCheck) error {
	if len(c.longs) == 0 {
		return nil
	}
	// Each record is the index of a long source, and a line's position and fingerprint.
	sorter := shuffle.NewSorter(r.options.Memory / 2)
	defer sorter.Close()
	add := func(long int, position int64, fingerprint uint64) {
		record := sorter.Reserve(uint64(long)<<32|uint64(min(position, math.MaxUint32)), 4+8+8)
		binary.BigEndian.PutUint32(record, uint32(long))
		binary.BigEndian.PutUint64(record[4:], uint64(position))
		binary.BigEndian.PutUint64(record[12:], fingerprint)
	}
	err := r.scan(ctx, c.longs, func(long int, e *segment.Entry) {
		add(long, e.Position, source.Fingerprint(e.Digest, e.Position))
	})
	if err != nil {
		return err
	}
	for i, long := range c.longs {
		add(i, long.Size(), 0) // for the lookup after its last line
	}
	var current *source.Source
	var key prefixKey
	err = sorter.Drain(ctx, func(record []byte) {
		long := c.longs[binary.BigEndian.Uint32(record)]
		if long != current {
			current = long
			key = prefixKey{firstLineKey: firstLineKeyOf(long)}
		}
		c.lookUp(long, key, int64(binary.BigEndian.Uint64(record[4:])))
		key.sum += binary.BigEndian.Uint64(record[12:])
	})
	if err != nil {
		return err
	}
	return r.checkTails(ctx, c)
}

// lookUp finds the sources whose lines are just those that long has before a position.
func (c *prefixCheck) lookUp(long *source.Source, key prefixKey, position int64) {
	for _, short := range c.shorts[key] {
		if short.EndedSize() <= position && mayBePrefix(short, long) {
			c.superseded.add(short, long)
		}
	}
	if len(c.tails[key]) > 0 {
		c.tailLongs[key] = append(c.tailLongs[key], long)
	}
}

// mayBePrefix applies the tests that need only the manifest. An earlier run has compared any two live sources.
func mayBePrefix(short, long *source.Source) bool {
	headsAgree := short.Head.To != long.Head.To || short.Head == long.Head
	wereCompared := short.Live && long.Live
	return short.Size() < long.Size() && headsAgree && !wereCompared
}

// checkTails compares each last line that may be cut short with the line that longer sources have in its place.
func (r *Reconciler) checkTails(ctx context.Context, c *prefixCheck) error {
	type place struct {
		source   *source.Source
		position int64
	}
	wanted := map[*source.Source][]map[int64]bool{}
	var sources []*source.Source
	for key, longs := range c.tailLongs {
		positions := map[int64]bool{}
		for _, short := range c.tails[key] {
			positions[tailPosition(short)] = true
		}
		for _, s := range slices.Concat(c.tails[key], longs) {
			if wanted[s] == nil {
				sources = append(sources, s)
			}
			wanted[s] = append(wanted[s], positions)
		}
	}
	lines := map[place]*parsedLine{}
	err := r.scan(ctx, sources, func(i int, e *segment.Entry) {
		if slices.ContainsFunc(wanted[sources[i]], func(positions map[int64]bool) bool { return positions[e.Position] }) {
			lines[place{sources[i], e.Position}] = newParsedLine(e)
		}
	})
	if err != nil {
		return err
	}
	for key, longs := range c.tailLongs {
		for _, short := range c.tails[key] {
			position := tailPosition(short)
			part := lines[place{short, position}]
			for _, long := range longs {
				if mayBePrefix(short, long) && part.isStartOf(lines[place{long, position}]) {
					c.superseded.add(short, long)
				}
			}
		}
	}
	return nil
}

func tailPosition(s *source.Source) int64 { return s.Chunks[len(s.Chunks)-1].From }

// A parsedLine is a copy of a stored line's time and texts.
type parsedLine struct {
	time  int64
	texts [][]byte
}

func newParsedLine(e *segment.Entry) *parsedLine {
	var r model.Record
	e.ToRecord(&r)
	line := &parsedLine{time: r.Time}
	for _, text := range r.Texts() {
		line.texts = append(line.texts, bytes.Clone(*text))
	}
	return line
}

// isStartOf reports whether the line can be another one, cut short. The cut may have taken the seconds off its time.
func (l *parsedLine) isStartOf(whole *parsedLine) bool {
	if l == nil || whole == nil {
		return false
	}
	lost := time.Duration(whole.time - l.time)
	return lost >= 0 && lost < time.Minute && slices.EqualFunc(whole.texts, l.texts, bytes.HasPrefix)
}
