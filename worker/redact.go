package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// A RedactTask copies files of rejected lines, without their secrets.
type RedactTask struct {
	Keys []string `json:"keys"`
}

// A RejectsCopy is what a RedactTask has made of one file. It is zero if someone has deleted the file.
type RejectsCopy struct {
	Key    string `json:"key"`
	CRC32C uint32 `json:"crc32c"`
}

func (a *attempt) redact(task *RedactTask) error {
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
