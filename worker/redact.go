package worker

import (
	"errors"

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
		var chunk source.Chunk
		err := a.rewriteRejects(key, &chunk, func(reject *Reject) (keep bool) {
			reject.Reason = a.rejectReason(reject.Reason)
			reject.Text = a.rejectedText([]byte(reject.Text), nil)
			return true
		})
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
	if err := a.checkSecret(); err != nil {
		return err
	}
	return a.rewriteSightings(task.Sightings, task.Day, func(e *segment.Entry) (keep bool) {
		if sightings.Kind(e.Subkey[0]) == sightings.User {
			e.Key = a.rules.Pseudonym(e.Key)
		}
		return true
	})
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
