package iceberg

import (
	"context"
	"errors"
	"io"

	"github.com/apache/iceberg-go"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/table"
)

// readStatistics reads a data file's footer. It returns nil for a file that is missing or
// damaged: status --verify reports that, and an error here would block the rebuild that repairs it.
func (p *Publisher) readStatistics(ctx context.Context, file dataFile) (*table.FileStatistics, error) {
	object, err := p.Store.Stat(ctx, file.Key)
	if errors.Is(err, store.ErrNotFound) || err == nil && object.Size != file.Bytes {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	statistics, err := table.ReadStatistics(func(length int64) ([]byte, error) {
		length = min(length, file.Bytes)
		body, err := p.Store.Read(ctx, file.Key, "", file.Bytes-length, length)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		tail := make([]byte, length)
		_, err = io.ReadFull(body, tail)
		return tail, err
	})
	if errors.Is(err, table.ErrBadFooter) {
		return nil, nil
	}
	return statistics, err
}

// setStatistics adds what engines skip and split a file by. Iceberg encodes a bound of our types just as Parquet does.
func setStatistics(builder *iceberg.DataFileBuilder, statistics *table.FileStatistics, rows int64) {
	sizes, values, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}
	lower, upper := map[int][]byte{}, map[int][]byte{}
	for _, c := range statistics.Columns {
		sizes[c.ID] = c.Bytes
		values[c.ID] = rows
		nulls[c.ID] = c.Nulls
		if c.Type == table.Double {
			nans[c.ID] = 0 // a NaN is written as NULL
		}
		if c.Least != nil {
			lower[c.ID] = c.Least
			upper[c.ID] = c.Greatest
		}
	}
	builder.ColumnSizes(sizes).ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans)
	builder.LowerBoundValues(lower).UpperBoundValues(upper).SplitOffsets(statistics.GroupOffsets)
}
