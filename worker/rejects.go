package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"

	"github.com/clickmill/clickmill/internal/publish"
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
	sum     hash.Hash32
	buffer  *bufio.Writer
	encoder *json.Encoder
}

func (f *rejectFile) create(ctx context.Context, s store.Store, key string) error {
	object, err := s.Create(ctx, key)
	if err != nil {
		return err
	}
	f.object = object
	f.sum = crc32.New(publish.Castagnoli)
	f.buffer = bufio.NewWriterSize(io.MultiWriter(object, f.sum), 32<<10)
	f.encoder = json.NewEncoder(f.buffer)
	f.encoder.SetEscapeHTML(false)
	return nil
}

func (f *rejectFile) write(reject Reject) error { return f.encoder.Encode(reject) }

// finish completes the open file, if there is one, and records its checksum in its chunk.
func (f *rejectFile) finish(chunk *source.Chunk) error {
	if f.object == nil {
		return nil
	}
	defer f.abandon()
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	chunk.RejectsCRC32C = f.sum.Sum32()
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

// readRejects visits the lines of the file at key.
func (a *attempt) readRejects(key string, visit func(*Reject) error) error {
	object, err := a.store.Stat(a.ctx, key)
	if err != nil {
		return err
	}
	body, err := a.store.Read(a.ctx, key, "", 0, object.Size)
	if err != nil {
		return err
	}
	defer body.Close()
	decoder := json.NewDecoder(body)
	for {
		var reject Reject
		err := decoder.Decode(&reject)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading the rejected lines in %s (delete the file if it is damaged): %w", a.store.URL(key), err)
		}
		if err := visit(&reject); err != nil {
			return err
		}
	}
}

// rewriteRejects writes the lines of the file at key to a new one, as edit leaves them, and records that in chunk.
func (a *attempt) rewriteRejects(key string, chunk *source.Chunk, edit func(*Reject) (keep bool)) error {
	chunk.Rejects = a.Keys().Rejects()
	var to rejectFile
	if err := to.create(a.ctx, a.store, chunk.Rejects); err != nil {
		return err
	}
	defer to.abandon()
	err := a.readRejects(key, func(reject *Reject) error {
		if !edit(reject) {
			return nil
		}
		return to.write(*reject)
	})
	if err != nil {
		return err
	}
	return to.finish(chunk)
}
