package model

// A Segment describes one file of stored lines. Package shuffle/segment reads and writes them.
type Segment struct {
	Key      string `json:"key"`
	Day      Day    `json:"day"`
	Size     int64  `json:"size"`
	IndexAt  int64  `json:"index_at"` // where the blocks end and their index begins
	Checksum uint64 `json:"checksum"` // of the index, which has the checksums of the blocks
	Entries  int64  `json:"entries"`
	// Bucketed counts the entries that are in a visitor's bucket, and BucketedBytes is the memory to sort them.
	Bucketed      int64 `json:"bucketed"`
	BucketedBytes int64 `json:"bucketed_bytes"`
	// ChunkIDs are the chunks of source files that the entries came from. An entry stores
	// only an index into this list. So setting an element to Dropped hides a chunk's
	// lines without rewriting the file.
	ChunkIDs []int64 `json:"labels"`
}

// Dropped takes the place of a chunk's id once its lines no longer count.
const Dropped = 0

// MapChunkIDs returns the segment with each chunk's id replaced by newID's result,
// and reports whether any entry is left to read.
func (s Segment) MapChunkIDs(newID func(int64) int64) (_ Segment, anyLeft bool) {
	ids := make([]int64, len(s.ChunkIDs))
	for i, old := range s.ChunkIDs {
		if old != Dropped {
			ids[i] = newID(old)
		}
		anyLeft = anyLeft || ids[i] != Dropped
	}
	s.ChunkIDs = ids
	return s, anyLeft
}

// MapChunkIDs does the same for a list, and leaves out the segments with no entry left.
func MapChunkIDs(segments []Segment, newID func(int64) int64) []Segment {
	var mapped []Segment
	for _, segment := range segments {
		if segment, anyLeft := segment.MapChunkIDs(newID); anyLeft {
			mapped = append(mapped, segment)
		}
	}
	return mapped
}
