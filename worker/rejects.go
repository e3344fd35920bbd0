package worker

import (
	"bufio"
	"context"
	"encoding/json"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// A Reject is a rejected line, as the warehouse keeps it.
type Reject struct {
	source.Place
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

// A rejectFile writes Rejects as JSON Lines. Its zero value has no file open.
type rejectFile struct {
	object  store.Writer
	buffer  *bufio.Writer
	encoder *json.Encoder
}

func (f *rejectFile) create(ctx context.Context, s store.Store, key string) error {
	object, err := s.Create(ctx, key)
	if err != nil {
		return err
	}
	f.object = object
	f.buffer = bufio.NewWriterSize(object, 32<<10)
	f.encoder = json.NewEncoder(f.buffer)
	f.encoder.SetEscapeHTML(false)
	return nil
}

func (f *rejectFile) write(reject Reject) error { return f.encoder.Encode(reject) }

// finish completes the open file, if there is one.
func (f *rejectFile) finish() error {
	if f.object == nil {
		return nil
	}
	defer f.abandon()
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	_, err := f.object.Finish()
	return err
}

// abandon drops the open file, if there is one.
func (f *rejectFile) abandon() {
	if f.object != nil {
		f.object.Abandon()
	}
	*f = rejectFile{}
}
