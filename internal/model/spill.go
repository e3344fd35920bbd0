package model

// A Spill describes one object in the shard format: see package shuffle.
type Spill struct {
	Key      string `json:"key"`
	Day      Day    `json:"day"`
	Size     int64  `json:"size"`
	IndexAt  int64  `json:"index_at"` // where the blocks end and their index begins
	Checksum uint64 `json:"checksum"` // of the index, which has those of the blocks
	Entries  int64  `json:"entries"`
	// Bucketed counts the entries that are in buckets, and BucketedBytes is their size when sorted.
	Bucketed      int64 `json:"bucketed"`
	BucketedBytes int64 `json:"bucketed_bytes"`
	// Labels stand for the labels that the object numbers from 0. Changing one
	// here relabels its entries, and Dropped hides them, with no rewriting.
	Labels []int64 `json:"labels"`
}

// Dropped is the label of entries that readers pass over.
const Dropped = 0

// Relabel returns the spill with other labels, and whether any entry is left to read.
func (s Spill) Relabel(label func(int64) int64) (_ Spill, left bool) {
	labels := make([]int64, len(s.Labels))
	for i, old := range s.Labels {
		if old != Dropped {
			labels[i] = label(old)
		}
		left = left || labels[i] != Dropped
	}
	s.Labels = labels
	return s, left
}
