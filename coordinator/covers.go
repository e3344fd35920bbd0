package coordinator

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// covers lists, for a source, others that begin with all its lines.
type covers map[*source.Source][]*source.Source

// A family is sources that may begin alike.
type family struct {
	nanos, offset int64
	digest        uint64
}

// familyOf goes by the time and place of the first line, which may itself be cut short.
func familyOf(s *source.Source) family {
	if s.First == nil {
		return family{digest: s.Head.Digest}
	}
	return family{nanos: s.First.Stamp.Nanos, offset: s.First.Offset}
}

// An identity is the same for sources with the same lines.
type identity struct {
	family
	size int64
	sum  uint64
}

func identityOf(s *source.Source) identity { return identity{familyOf(s), s.Size(), sumOf(s.Chunks)} }

func sumOf(chunks []source.Chunk) (sum uint64) {
	for i := range chunks {
		for _, span := range chunks[i].Days {
			sum += span.Sum
		}
	}
	return sum
}

// findCovers compares the sources that have just been read with each other and
// with the live ones. An arrival that is a plain copy is given the original.
func (p *attempt) findCovers(ctx context.Context, arrivals []*arrival) (covers, error) {
	read := slices.DeleteFunc(slices.Clone(arrivals), func(a *arrival) bool { return a.notes == nil || a.leftOut != "" })
	families := map[family][]*source.Source{}
	for _, a := range read {
		families[familyOf(a.source)] = nil
	}
	originals := map[identity]*source.Source{}
	for _, s := range p.manifest.LiveSources() {
		if members, concerned := families[familyOf(s)]; concerned {
			if families[familyOf(s)] = append(members, s); !p.isOutdated(s) {
				originals[identityOf(s)] = s
			}
		}
	}
	found := covers{}
	for _, a := range read {
		s := a.source
		if original := originals[identityOf(s)]; original != nil && headsAgree(original, s) {
			a.source, a.notes, a.fresh = original, nil, nil
		} else {
			originals[identityOf(s)], families[familyOf(s)] = s, append(families[familyOf(s)], s)
		}
		for _, match := range a.matches {
			if match.Source != a.source {
				found[match.Source] = append(found[match.Source], a.source)
			}
		}
	}
	var doubts []*doubt
	for _, members := range families {
		doubts = append(doubts, p.compareFamily(members, found)...)
	}
	return found, p.resolve(ctx, doubts, found)
}

func headsAgree(a, b *source.Source) bool { return a.Head.To != b.Head.To || a.Head == b.Head }

// compareFamily adds to found what the manifest settles, and returns the pairs that only the shards can.
func (p *attempt) compareFamily(members []*source.Source, found covers) (doubts []*doubt) {
	if len(members) < 2 || members[0].First == nil {
		return nil
	}
	byFirstLine := map[uint64][]*source.Source{}
	for _, s := range members {
		byFirstLine[s.First.Digest] = append(byFirstLine[s.First.Digest], s)
	}
	for _, short := range members {
		candidates := byFirstLine[short.First.Digest]
		if source.CountsOf(short.Ended()).Parsed == 0 {
			candidates = members
		}
		for _, long := range candidates {
			switch {
			case short.Live && long.Live, short == long, !headsAgree(short, long), slices.Contains(found[short], long):
			case short.Size() < long.Size():
				doubts = append(doubts, &doubt{short: short, long: long})
			case p.isOutdated(short) && identityOf(short) == identityOf(long):
				found[short] = append(found[short], long)
			}
		}
	}
	return doubts
}

// A doubt is whether long begins with the lines of short. The files may be gone,
// but the shards have the fingerprint of every line.
type doubt struct {
	short, long *source.Source
	sum         uint64 // of long's lines, as far as short's have ended
	// The lines of each that begin within short's tail, by offset.
	shortTail, longTail map[int64]keptLine
}

type keptLine struct {
	digest uint32
	texts  [][]byte
	time   int64
}

func (p *attempt) resolve(ctx context.Context, doubts []*doubt, found covers) error {
	days, ofLong, ofTail := map[model.Day]bool{}, map[int64][]*doubt{}, map[int64][]*doubt{}
	for _, d := range doubts {
		d.shortTail, d.longTail = map[int64]keptLine{}, map[int64]keptLine{}
		for day := range d.short.StatsByDay() {
			days[day] = true
		}
		for _, chunk := range d.long.Chunks {
			if chunk.From < d.short.Size() {
				ofLong[chunk.ID] = append(ofLong[chunk.ID], d)
			}
		}
		for _, tail := range d.short.Chunks[len(d.short.Ended()):] {
			ofTail[tail.ID] = append(ofTail[tail.ID], d)
		}
	}
	var inputs []segment.Input
	for _, day := range slices.Sorted(maps.Keys(days)) {
		inputs = append(inputs, segment.Inputs(model.MapChunkIDs(p.manifest.Days[day].Segments, func(id int64) int64 {
			if len(ofLong[id])+len(ofTail[id]) == 0 {
				return model.Dropped
			}
			return id
		}))...)
	}
	_, memory := p.env.Resources.Share(p.store)
	err := segment.NewReader(p.store, memory/2).Scan(ctx, inputs, segment.Everything, func(e *segment.Entry) {
		for _, d := range ofTail[e.ChunkID] {
			d.shortTail[e.Position] = keep(e)
		}
		for _, d := range ofLong[e.ChunkID] {
			if ended := d.short.Ended(); e.Position < ended[len(ended)-1].To {
				d.sum += source.Fingerprint(e.Digest, e.Position)
			} else if e.Position < d.short.Size() {
				d.longTail[e.Position] = keep(e)
			}
		}
	})
	for _, d := range doubts {
		if d.holds() {
			found[d.short] = append(found[d.short], d.long)
		}
	}
	return err
}

func keep(e *segment.Entry) keptLine {
	var r model.Record
	e.ToRecord(&r)
	line := keptLine{digest: e.Digest, time: r.Time}
	for _, text := range r.Texts() {
		line.texts = append(line.texts, bytes.Clone(*text))
	}
	return line
}

func (d *doubt) holds() bool {
	for offset, half := range d.shortTail {
		if whole, found := d.longTail[offset]; !found || half.digest != whole.digest && !half.isStartOf(whole) {
			return false
		}
	}
	return d.sum == sumOf(d.short.Ended())
}

// isStartOf reports whether a line that parsed can be another, cut short.
func (l keptLine) isStartOf(whole keptLine) bool {
	return l.time <= whole.time && whole.time-l.time < 60e9 &&
		slices.EqualFunc(whole.texts, l.texts, bytes.HasPrefix)
}
