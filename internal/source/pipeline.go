package source

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
)

// A batch is large enough for handing it over to cost little, and small enough to stay in the cache.
const (
	batchLines   = 512
	batchText    = 128 << 10
	batchesAhead = 4
)

// A lineBatch holds copies of lines, so that they outlive the buffers of the scanner and the parser.
type lineBatch struct {
	lines    []Line
	records  [batchLines]model.Record
	texts    bytesutil.Arena
	textSize int
}

func (b *lineBatch) reset() *lineBatch {
	b.lines = b.lines[:0]
	b.texts.Reset()
	b.textSize = 0
	return b
}

func (b *lineBatch) add(line *Line) {
	kept := *line
	kept.Text = b.texts.Copy(line.Text)
	if line.Record != nil {
		kept.Record = &b.records[len(b.lines)]
		line.Record.CopyTo(kept.Record, &b.texts)
	}
	if line.Reject != nil {
		kept.Reject = new(*line.Reject)
	}
	b.lines = append(b.lines, kept)
	b.textSize += len(line.Text)
}

func (b *lineBatch) isFull() bool { return len(b.lines) == batchLines || b.textSize >= batchText }

// visitLinesInPipeline is visitLines on two goroutines: one parses the lines, and the other visits them.
func (r *Reader) visitLinesInPipeline(ctx context.Context, parser logformat.Parser, split *Split, visit func(*Line) error) (hasTail bool, err error) {
	// Each channel has room for all the batches, so sending never waits.
	filled, free := make(chan *lineBatch, batchesAhead), make(chan *lineBatch, batchesAhead)
	for range batchesAhead {
		free <- new(lineBatch).reset()
	}
	group, ctx := errgroup.WithContext(ctx)
	batch := <-free
	passOn := func(line *Line) error {
		batch.add(line)
		if !batch.isFull() {
			return nil
		}
		filled <- batch
		select {
		case batch = <-free:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	group.Go(func() (err error) {
		defer model.CatchPanic(&err)
		defer close(filled)
		hasTail, err = r.visitLines(parser, split, passOn)
		if err == nil {
			filled <- batch
		}
		return err
	})
	group.Go(func() (err error) {
		defer model.CatchPanic(&err)
		for parsed := range filled {
			for i := range parsed.lines {
				if err := visit(&parsed.lines[i]); err != nil {
					return err
				}
			}
			free <- parsed.reset()
		}
		return nil
	})
	err = group.Wait()
	return hasTail, err
}
