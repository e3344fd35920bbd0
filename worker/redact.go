package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A RedactTask copies state that a reshard does not reach, without what the settings hide.
type RedactTask struct {
	Keys []string `json:"keys,omitempty"` // of files of rejected lines
	// Sightings are segments of one Day whose visitors get pseudonyms.
	Sightings []segment.Input `json:"sightings,omitempty"`
	Day       model.Day       `json:"day,omitzero"`
}

// A RejectsCopy is what a RedactTask has made of one file. It is zero if someone has deleted the file.
type RejectsCopy struct {
	Key    string `json:"key"`
	CRC32C uint32 `json:"crc32c"`
}

func (a *attempt) redact(task *RedactTask) error {
	if len(task.Sightings) > 0 {
		return a.anonymizeSightings(task)
	}
	a.result.Redacted = map[string]RejectsCopy{}
	for _, key := range task.Keys {
		chunk := source.Chunk{Rejects: a.Keys().Rejects()}
		err := a.redactFile(key, &chunk)
		if errors.Is(err, store.ErrNotFound) {
			chunk = source.Chunk{}
		} else if err != nil {
			return err
		}
		a.result.Redacted[key] = RejectsCopy{Key: chunk.Rejects, CRC32C: chunk.RejectsCRC32C}
	}
	return nil
}

func (a *attempt) anonymizeSightings(task *RedactTask) error {
	settings := a.Settings
	if err := settings.CheckSecret(); err != nil {
		return err
	}
	writer := segment.NewWriter(a.ctx, a.store, a.memory/4*3, a.Keys().Sightings)
	err := segment.NewReader(a.store, a.memory/4).Scan(a.ctx, task.Sightings, segment.Everything, func(e *segment.Entry) {
		if sightings.Kind(e.Subkey[0]) == sightings.User {
			e.Key = a.rules.Pseudonym(e.Key)
		}
		writer.Add(task.Day, segment.Bucket(e.Key), e)
	})
	if err != nil {
		return err
	}
	a.result.Sightings, err = writer.Close()
	return err
}

// redactFile copies the file at key to the one that chunk names.
func (a *attempt) redactFile(key string, chunk *source.Chunk) error {
	object, err := a.store.Stat(a.ctx, key)
	if err != nil {
		return err
	}
	from, err := a.store.Read(a.ctx, key, "", 0, object.Size)
	if err != nil {
		return err
	}
	defer from.Close()
	var to rejectFile
	if err := to.create(a.ctx, a.store, chunk.Rejects); err != nil {
		return err
	}
	defer to.abandon()
	decoder := json.NewDecoder(from)
	for {
		var reject Reject
		err := decoder.Decode(&reject)
		if errors.Is(err, io.EOF) {
			return to.finish(chunk)
		}
		if err != nil {
			return fmt.Errorf("reading the rejected lines in %s (delete the file if it is damaged): %w", a.store.URL(key), err)
		}
		reject.Reason = a.rejectReason(reject.Reason)
		reject.Text = a.rejectedText([]byte(reject.Text), nil)
		if err := to.write(reject); err != nil {
			return err
		}
	}
}

// rejectedText returns a rejected line as it may be stored and shown.
func (a *attempt) rejectedText(text []byte, columns []string) string {
	if a.Settings.Anonymize {
		return ""
	}
	return string(model.AppendClean(nil, a.rules.Redactor().Line(text, columns)))
}

// rejectReason does the same for the reason, which may quote a part of the line.
func (a *attempt) rejectReason(reason string) string {
	return string(a.rules.Redactor().Line([]byte(reason), nil))
}
