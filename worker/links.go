package worker

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A LinksTask prepares stitching. A logged-in line is stored in its user's bucket, and the
// anonymous lines of the same device in the device's. So for each logged-in line, the task
// writes a link to the device's bucket: a record that has only the time, and the user.
type LinksTask struct {
	Inputs []segment.Input `json:"inputs"`
}

// isLink tells a link from a stored line. Every line in a visitor's bucket is valid, and no link is.
func isLink(r *model.Record) bool { return !r.Valid }

func (a *attempt) links(task *LinksTask) error {
	reader := segment.NewReader(a.store, a.memory/4)
	writer := segment.NewWriter(a.ctx, a.store, a.memory/4*3, a.Keys().Scratch)
	var line, link model.Record
	var out segment.Entry
	link.Reset()
	err := reader.Scan(a.ctx, task.Inputs, segment.Query{End: segment.Buckets}, func(e *segment.Entry) {
		e.ToRecord(&line)
		if !rules.IsLoggedIn(&line) {
			return
		}
		link.UID = rules.Device(&line)
		link.User = line.UID
		link.Time, link.Offset = line.Time, line.Offset
		link.Stamp = model.Stamp{Nanos: line.Time, Offset: line.Offset} // the shortest to store
		out.FromRecord(&link)
		out.ChunkID, out.Position = e.ChunkID, e.Position
		writer.Add(line.Day(), segment.Bucket(link.UID), &out)
	})
	if err != nil {
		return err
	}
	a.result.Segments, err = writer.Close()
	return err
}
