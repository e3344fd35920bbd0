package worker

import (
	"context"
	"hash/crc32"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// outputs are the tables that a task writes for one day.
type outputs struct {
	*attempt
	day  model.Day
	list []*output
	// stop ends the task at the first failed write, which table.Rows doesn't report.
	stop context.CancelCauseFunc
}

// writing calls fill, and records in the result what that has written.
func (a *attempt) writing(day model.Day, fill func(context.Context, *outputs) error) error {
	ctx, stop := context.WithCancelCause(a.ctx)
	defer stop(nil)
	o := &outputs{attempt: a, day: day, stop: stop}
	defer func() {
		for _, out := range o.list {
			out.abandon()
		}
	}()
	err := fill(ctx, o)
	for _, out := range o.list {
		if err == nil {
			err = out.finish()
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// An output is a table.Rows that creates its files with the first row, so that none is empty.
type output struct {
	*outputs
	format  table.Format
	memory  int
	schemas []*table.Schema

	writer table.Writer
	files  []*outputFile
}

// open returns the rows of a table, and of others that have some of its columns.
func (o *outputs) open(memory int, schemas ...*table.Schema) *output {
	out := &output{outputs: o, format: Format(&o.Settings), memory: memory, schemas: schemas}
	o.list = append(o.list, out)
	return out
}

// Format returns the format of a warehouse's tables.
func Format(s *settings.Settings) table.Format {
	return table.Format{Name: s.Format, Compression: s.Compression}
}

func (o *output) Write(row []table.Value) { o.started().Write(row) }

func (o *output) started() table.Writer {
	if o.writer == nil {
		o.start()
	}
	return o.writer
}

func (o *output) start() {
	var to []table.Output
	for _, schema := range o.schemas {
		file := &outputFile{stop: o.stop}
		if o.format == table.Fragment {
			file.key = o.Keys().Scratch(o.day)
			file.object, file.err = o.store.Create(o.ctx, file.key)
		} else {
			file.key = o.Keys().File(schema.Name, o.day, o.format.Extension())
			file.object, file.err = o.store.Stage(o.ctx, file.key)
		}
		o.files, to = append(o.files, file), append(to, table.Output{Schema: schema, To: file})
	}
	o.writer = table.NewWriter(o.format, o.memory, to...)
}

// finish completes the files, and frees their memory.
func (o *output) finish() error {
	if o.writer == nil {
		return nil
	}
	rows, err := o.writer.Close()
	if o.writer = nil; err != nil {
		return err
	}
	for i, f := range o.files {
		staged, err := f.object.Finish()
		if err != nil {
			return err
		}
		if name := o.schemas[i].Name; o.format == table.Fragment {
			o.result.Fragments = append(o.result.Fragments, Fragment{name, f.key, f.size, rows})
		} else {
			o.result.Files = append(o.result.Files, File{warehouse.File{Staged: staged, Rows: rows, Bytes: f.size, CRC32C: f.crc}, name, o.day})
		}
	}
	o.files = nil
	return nil
}

func (o *output) abandon() {
	for _, f := range o.files {
		if f.object != nil {
			f.object.Abandon()
		}
	}
}

type outputFile struct {
	key    string
	object store.Writer
	size   int64
	crc    uint32
	err    error
	stop   context.CancelCauseFunc
}

func (f *outputFile) Write(p []byte) (n int, _ error) {
	if f.err == nil {
		f.size, f.crc = f.size+int64(len(p)), crc32.Update(f.crc, publish.Castagnoli, p)
		n, f.err = f.object.Write(p)
	}
	if f.err != nil {
		f.stop(f.err)
	}
	return n, f.err
}
