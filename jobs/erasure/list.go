// Package erasure decides which lines belong to people who have been forgotten. It knows them only by salted hashes.
package erasure

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
)

// Changing how a text is hashed changes the warehouse's format.
const (
	hashSize = 16
	hintMask = 1<<24 - 1
)

// A Hasher hashes texts with a warehouse's salt.
type Hasher struct {
	salt     string
	hintSeed uint64
}

// NewHasher returns the Hasher for a salt.
func NewHasher(salt string) Hasher { return Hasher{salt: salt, hintSeed: xxh3.HashString(salt)} }

// Entry returns the entry for a text. The caller says which lines it erases.
func (h Hasher) Entry(text []byte) model.Forgotten {
	return model.Forgotten{Hash: h.hash(text), Hint: h.hint(text)}
}

func (h Hasher) hash(text []byte) string {
	sum := sha256.Sum256(append([]byte(h.salt), text...))
	return hex.EncodeToString(sum[:hashSize])
}

func (h Hasher) hint(text []byte) uint32 { return uint32(xxh3.HashSeed(text, h.hintSeed)) & hintMask }

// Merge returns a list that erases all that the given ones do. It has one entry for each hash, in their order.
func Merge(lists ...[]model.Forgotten) []model.Forgotten {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b model.Forgotten) int { return cmp.Compare(a.Hash, b.Hash) })
	var merged []model.Forgotten
	for _, entry := range all {
		if len(merged) == 0 || merged[len(merged)-1].Hash != entry.Hash {
			merged = append(merged, model.Forgotten{Hash: entry.Hash, Hint: entry.Hint})
		}
		last := &merged[len(merged)-1]
		last.Length = max(last.Length, entry.Length)
		last.IDUntil = max(last.IDUntil, entry.IDUntil)
		last.AddrUntil = max(last.AddrUntil, entry.AddrUntil)
		last.Periods = append(last.Periods, entry.Periods...)
	}
	for _, entry := range merged {
		slices.SortFunc(entry.Periods, func(a, b model.Interval) int {
			return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last))
		})
	}
	return merged
}
