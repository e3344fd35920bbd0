package reconcile

import (
	"context"

	"github.com/clickmill/clickmill/internal/source"
)

// supersededBy lists, for a source, the others that begin with all its lines.
type supersededBy map[*source.Source][]*source.Source

func (s supersededBy) add(short, long *source.Source) { s[short] = append(s[short], long) }

// A firstLineKey is equal for two sources if one may be a prefix of the other. It goes by the
// time and the place of the first line, because the text of that line may be cut short.
type firstLineKey struct {
	nanos, offset int64
	head          uint64 // in place of those, if no line has parsed
}

func firstLineKeyOf(s *source.Source) firstLineKey {
	if s.First == nil {
		return firstLineKey{head: s.Head.Digest}
	}
	return firstLineKey{nanos: s.First.Stamp.Nanos, offset: s.First.Offset}
}

// A contentKey is equal for two sources with the same lines in the same places.
type contentKey struct {
	firstLineKey
	size int64
	sum  uint64
	head source.Extent
}

func contentKeyOf(s *source.Source) contentKey {
	return contentKey{firstLineKeyOf(s), s.Size(), fingerprintSum(s.Chunks), s.Head}
}

func fingerprintSum(chunks []source.Chunk) uint64 { return source.TotalOf(chunks).Sum }

// findSuperseded compares the files that have just been read with each other and with
// the live sources. A file that turns out to be a plain copy gets the original as its content.
func (r *Reconciler) findSuperseded(ctx context.Context) (supersededBy, error) {
	alike := map[firstLineKey][]*source.Source{}
	for _, f := range r.files {
		if f.needsReading() {
			alike[firstLineKeyOf(f.content)] = nil
		}
	}
	if len(alike) == 0 {
		return supersededBy{}, nil
	}
	originals := map[contentKey]*source.Source{}
	for _, s := range r.manifest.LiveSources() {
		key := firstLineKeyOf(s)
		if group, isWanted := alike[key]; isWanted {
			alike[key] = append(group, s)
			originals[contentKeyOf(s)] = s
		}
	}
	superseded := supersededBy{}
	for _, f := range r.files {
		if !f.needsReading() {
			continue
		}
		key := contentKeyOf(f.content)
		original := originals[key]
		if original != nil && (!original.Live || !r.isOutdated(original)) {
			f.State = Copy
			f.content = original
		} else {
			originals[key] = f.content
			alike[key.firstLineKey] = append(alike[key.firstLineKey], f.content)
		}
		if original != nil && original != f.content {
			superseded.add(original, f.content)
		}
		for _, match := range f.matches {
			if match.Source != f.content {
				superseded.add(match.Source, f.content)
			}
		}
	}
	check := prefixCheck{superseded: superseded, shorts: map[prefixKey][]*source.Source{}}
	for _, group := range alike {
		check.addGroup(group)
	}
	return superseded, r.checkPrefixes(ctx, &check)
}
