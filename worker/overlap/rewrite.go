package overlap

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/shuffle/segment"
)

func (c *comparison) isMarked(ordinal int64) bool {
	return c.isRepeat[ordinal/64]&(1<<(ordinal%64)) != 0
}

// marksOf counts the repeats among an input's lines.
func (c *comparison) marksOf(in input) (marks int64) {
	for ordinal := in.first; ordinal < in.end; ordinal++ {
		if c.isMarked(ordinal) {
			marks++
		}
	}
	return marks
}

// rewrite replaces the segments that have a line on the wrong side. One
// whose lines all belong on the other side moves there as it is.
func (c *comparison) rewrite(ctx context.Context) (err error) {
	var mixed []input
	for _, in := range c.inputs {
		marks := c.marksOf(in)
		allCount, allRepeat := marks == 0, marks == in.end-in.first
		switch {
		case allCount && !in.holdsRepeats, allRepeat && in.holdsRepeats:
			continue
		case allCount:
			c.result.Counted = append(c.result.Counted, in.Segment)
		case allRepeat:
			c.result.Repeats = append(c.result.Repeats, in.Segment)
		default:
			mixed = append(mixed, in)
		}
		c.result.Replaced = append(c.result.Replaced, in.Key)
	}
	counted := segment.NewWriter(ctx, c.Store, c.Memory/3, c.NewKey)
	repeats := segment.NewWriter(ctx, c.Store, c.Memory/3, c.NewKey)
	var r model.Record
	err = c.scan(ctx, slices.Clone(mixed), func(i int, e *segment.Entry) {
		writer := counted
		if c.isMarked(mixed[i].first) {
			writer = repeats
		}
		mixed[i].first++
		e.ToRecord(&r)
		writer.Add(c.Day, segment.BucketOf(&r), e)
	})
	if err != nil {
		return err
	}
	written, err := counted.Close()
	if err != nil {
		return err
	}
	c.result.Counted = append(c.result.Counted, written...)
	written, err = repeats.Close()
	c.result.Repeats = append(c.result.Repeats, written...)
	return err
}
