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

// Format returns the format of a warehouse's tables.
func Format(s *settings.Settings) table.Format {
	return table.Format{Name: s.Format, Compression: s.Compression}
}

// outputs are the tables that a task writes for one day.
type outputs struct {
	*attempt
	day    model.Day
	opened []*output
	// stop ends the task at the first failed write, because table.Rows returns no error.
	stop context.CancelCauseFunc
}

// writeFiles calls write, finishes the files that it opened, and adds them to the result.
func (a *attempt) writeFiles(day model.Day, write func(context.Context, *outputs) error) error {
	ctx, stop := context.WithCancelCause(a.ctx)
	defer stop(nil)
	o := &outputs{attempt: a, day: day, stop: stop}
	defer o.abandonUnfinished()
	err := write(ctx, o)
	for _, out := range o.opened {
		if err == nil {
			err = out.finish()
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// open returns the output of a table. Any further schemas are tables that get some of its columns.
func (o *outputs) open(memory int, schemas ...*table.Schema) *output {
	out := &output{outputs: o, format: Format(&o.Settings), memory: memory, schemas: schemas}
	o.opened = append(o.opened, out)
	return out
}

func (o *outputs) abandonUnfinished() {
	for _, out := range o.opened {
		for _, file := range out.files {
			if file.object != nil {
				file.object.Abandon()
			}
		}
	}
}

// An output is a table.Rows that creates its files with the first row, so that no file is empty.
type output struct {
	*outputs
	format  table.Format
	memory  int
	schemas []*table.Schema

	// These are set from the first row until finish.
	rows  table.Writer
	files []*outputFile
}

func (o *output) Write(row []table.Value) { o.writer().Write(row) }

func (o *output) writer() table.Writer {
	if o.rows == nil {
		o.createFiles()
	}
	return o.rows
}

func (o *output) createFiles() {
	var destinations []table.Output
	for _, schema := range o.schemas {
		file := &outputFile{table: schema.Name, stop: o.stop}
		if o.format == table.Fragment {
			file.key = o.Keys().Scratch(o.day)
			file.object, file.err = o.store.Create(o.ctx, file.key)
		} else {
			file.key = o.newKey(schema.Name)
			file.object, file.err = o.store.Stage(o.ctx, file.key)
		}
		o.files = append(o.files, file)
		destinations = append(destinations, table.Output{Schema: schema, To: file, Day: o.day})
	}
	o.rows = table.NewWriter(o.format, o.memory, destinations...)
}

func (o *output) newKey(table string) string {
	if o.format.IsIceberg() {
		return o.Keys().IcebergFile(table, o.day)
	}
	return o.Keys().File(table, o.day, o.format.Extension())
}

// finish completes the files, adds them to the result, and frees their memory.
func (o *output) finish() error {
	if o.rows == nil {
		return nil
	}
	rows, err := o.rows.Close()
	o.rows = nil
	if err != nil {
		return err
	}
	for _, f := range o.files {
		staged, err := f.object.Finish()
		if err != nil {
			return err
		}
		if o.format == table.Fragment {
			o.result.Fragments = append(o.result.Fragments, Fragment{Table: f.table, Key: f.key, Size: f.size, Rows: rows})
		} else {
			file := warehouse.File{Staged: staged, Rows: rows, Bytes: f.size, CRC32C: f.crc}
			o.result.Files = append(o.result.Files, File{File: file, Table: f.table, Day: o.day})
		}
	}
	o.files = nil
	return nil
}

// An outputFile counts and checksums what is written to an object.
type outputFile struct {
	table  string
	key    string
	object store.Writer
	size   int64
	crc    uint32
	err    error // of creating the object, or of the first write that failed
	stop   context.CancelCauseFunc
}

func (f *outputFile) Write(p []byte) (n int, _ error) {
	if f.err == nil {
		f.size += int64(len(p))
		f.crc = crc32.Update(f.crc, publish.Castagnoli, p)
		n, f.err = f.object.Write(p)
	}
	if f.err != nil {
		f.stop(f.err)
	}
	return n, f.err
}
