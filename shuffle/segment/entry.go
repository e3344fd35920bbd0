// Package segment reads and writes segments: the files in which a warehouse
// stores its parsed lines, grouped into buckets by visitor.
package segment

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/shuffle"
)

const (
	// Buckets is the number of buckets that keys are spread over. Changing it, or
	// shuffle.Hash, changes the warehouse's format.
	Buckets = 256
	// Unkeyed is one more bucket, for entries that need not meet others of their key.
	Unkeyed = Buckets
	// AllBuckets counts that one too.
	AllBuckets = Buckets + 1
)

// Bucket returns the bucket of a key. It takes the low bits of the hash, so that
// the high ones, which a shuffle.Sorter sorts by first, still vary within a bucket.
func Bucket(key []byte) int { return int(shuffle.Hash(key) % Buckets) }

// BucketOf returns the bucket of a line: its visitor's, if it can be part of a visit.
func BucketOf(r *model.Record) int {
	if r.Valid {
		return Bucket(r.UID)
	}
	return Unkeyed
}

// An Entry is one stored line, or one row of a partial aggregate. Its texts are
// valid only until whoever filled it fills the next.
type Entry struct {
	// Entries sort by these, in this order.
	Key      []byte
	Subkey   []byte // may be nil
	Time     int64  // in nanoseconds; not negative
	FileRank int64  // not stored: a reader takes it from Input.FileRanks
	Position int64  // of the line in its file

	Body   []byte
	Shared []byte // a text that many entries have in common, stored once; may be nil

	// These are stored, but lost in sorting.
	ChunkID int64
	Digest  uint32 // of the line's text
	Payload []byte // bulky data that most readers skip: see Query.Payloads
}

// FromRecord makes e the entry of a record that the rules have been applied to.
// It reuses the memory of e.Body. The caller sets Position, ChunkID and Digest.
func (e *Entry) FromRecord(r *model.Record) {
	e.Key = r.UID
	e.Subkey = r.Session
	e.Time = r.Time
	e.Shared = r.Agent
	e.Payload = r.Payload
	e.Body = r.AppendBody(e.Body[:0])
}

// ToRecord is the reverse of FromRecord.
func (e *Entry) ToRecord(r *model.Record) {
	r.UID = e.Key
	r.Session = e.Subkey
	r.Time = e.Time
	r.Agent = e.Shared
	r.Payload = e.Payload
	r.SetBody(e.Body)
}
