package worker

import (
	"cmp"
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A StitchTask moves a day's anonymous lines to the users who logged in during the same
// visit. Its shard is of devices, and has the links of a LinksTask among its inputs.
//
// The stored lines stay as they are. The task writes segments that are read together with
// them: for each line that moves, a tombstone in the device's bucket and a copy in the user's.
type StitchTask struct {
	Day model.Day `json:"day"`
	Shard
}

func (a *attempt) stitch(task *StitchTask) (err error) {
	s := &shardStitcher{
		ctx:     a.ctx,
		day:     task.Day,
		pending: shuffle.NewSorter(a.memory / 8),
		writer:  segment.NewWriter(a.ctx, a.store, a.memory/8*3, a.Keys().Segment),
	}
	defer s.pending.Close()
	s.stitcher = visits.NewStitcher(a.Settings.VisitGap, s.resolve)
	scan := sortedScan{
		Shard: &task.Shard, store: a.store, visitGap: a.Settings.VisitGap, memory: a.memory / 2,
		add: s.addToSort, visit: s.visit, endBatch: s.endBatch,
	}
	if err := scan.run(a.ctx); err != nil {
		return err
	}
	a.result.StitchSum = s.sum
	a.result.Segments, err = s.writer.Close()
	return err
}

// A shardStitcher runs a StitchTask.
type shardStitcher struct {
	ctx      context.Context
	day      model.Day
	stitcher *visits.Stitcher
	writer   *segment.Writer
	sum      uint64 // of a hash of each move
	err      error

	// pending has the day's anonymous lines whose user is not known yet. Their
	// order doesn't matter; it is a Sorter because one device's lines may exceed memory.
	pending      *shuffle.Sorter
	pendingLines uint64

	// These are reused from line to line.
	record       model.Record
	entry, moved segment.Entry
	body         []byte
}

// A device's lines must sort by time alone, and sorting loses the chunk's id. So
// a line's client session and its chunk's id go through the sort after its body:
//
//	body, session, whether there is one, its length, chunk id
const trailerSize = 1 + 4 + 8

func appendTrailer(body []byte, e *segment.Entry) []byte {
	body = append(body, e.Subkey...)
	if e.Subkey == nil {
		body = append(body, 0)
	} else {
		body = append(body, 1)
	}
	body = binary.BigEndian.AppendUint32(body, uint32(len(e.Subkey)))
	return binary.BigEndian.AppendUint64(body, uint64(e.ChunkID))
}

// cutTrailer puts back what appendTrailer moved.
func cutTrailer(e *segment.Entry) {
	end := len(e.Body) - trailerSize
	trailer := e.Body[end:]
	if trailer[0] != 0 {
		e.Subkey = e.Body[end-int(binary.BigEndian.Uint32(trailer[1:])) : end]
	}
	e.ChunkID = int64(binary.BigEndian.Uint64(trailer[5:]))
	e.Body = e.Body[:end-len(e.Subkey)]
}

// addToSort keeps links and anonymous lines. A device's bucket also has the lines of other visitors.
func (s *shardStitcher) addToSort(e *segment.Entry, sorter *shuffle.Sorter, hash uint64) {
	e.ToRecord(&s.record)
	if !isLink(&s.record) && !rules.IsAnonymous(&s.record) {
		return
	}
	s.body = appendTrailer(append(s.body[:0], e.Body...), e)
	e.Body, e.Subkey = s.body, nil
	e.AddTo(sorter, hash)
}

func (s *shardStitcher) visit(sorted []byte) {
	r := &s.record
	s.entry.SetSorted(sorted)
	s.entry.ToRecord(r)
	if isLink(r) {
		s.stitcher.Add(r, r.User)
		return
	}
	s.stitcher.Add(r, nil)
	if r.Day() == s.day { // the lines of other days only show where the visit begins and ends
		s.pendingLines++
		copy(s.pending.Reserve(textid.OfNumber(s.pendingLines).Hi, len(sorted)), sorted)
	}
}

// resolve moves the pending lines to a user, or leaves them with their device if there is none.
func (s *shardStitcher) resolve(user []byte) {
	if s.pendingLines == 0 {
		return
	}
	s.pendingLines = 0
	err := s.pending.Drain(s.ctx, func(sorted []byte) {
		if user != nil {
			s.move(sorted, user)
		}
	})
	s.err = cmp.Or(s.err, err)
}

func (s *shardStitcher) move(sorted, user []byte) {
	var e segment.Entry
	e.SetSorted(sorted)
	cutTrailer(&e)
	tombstone := e.Tombstone()
	s.writer.Add(s.day, segment.Bucket(e.Key), &tombstone)

	var r model.Record
	e.ToRecord(&r)
	r.UID = user
	s.moved.FromRecord(&r)
	s.moved.ChunkID, s.moved.Position = e.ChunkID, e.Position
	s.writer.Add(s.day, segment.Bucket(user), &s.moved)
	s.sum += xxh3.HashSeed(user, xxh3.HashSeed(e.Key, uint64(e.Time+e.Position)))
}

func (s *shardStitcher) endBatch() error {
	s.stitcher.EndVisit()
	return cmp.Or(s.err, s.writer.Err())
}
