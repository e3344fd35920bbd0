package segment

// Tombstone returns an entry that cancels e without rewriting e's segment. It has no
// body, so it sorts just before e, and a TombstoneFilter then skips both.
func (e *Entry) Tombstone() Entry {
	return Entry{Key: e.Key, Subkey: e.Subkey, Time: e.Time, Position: e.Position, ChunkID: e.ChunkID}
}

// IsTombstone reports whether Tombstone has made the entry.
func (e *Entry) IsTombstone() bool { return len(e.Body) == 0 }

// A TombstoneFilter takes entries in their sorted order.
type TombstoneFilter struct {
	pending int // tombstones whose entries are still to come
}

// Skips reports whether the next entry is a tombstone, or is cancelled by one.
func (f *TombstoneFilter) Skips(e *Entry) bool {
	switch {
	case e.IsTombstone():
		f.pending++
	case f.pending > 0:
		f.pending--
	default:
		return false
	}
	return true
}
