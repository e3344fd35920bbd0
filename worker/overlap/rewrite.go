package overlap

import (
	"context"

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

// rewrite moves the marked lines to the repeats, and the others to the lines that
// count. Only a segment that has both kinds of line is written again.
func (c *comparison) rewrite(ctx context.Context) error {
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
	err := c.scan(ctx, mixed, func(i int, e *segment.Entry) {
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
