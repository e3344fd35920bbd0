package shuffle

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
)

// A spill is its blocks, in the order of their cells, and then its index.
// Each is compressed by itself, so that a ranged read can fetch any cells.
//
//	index  version byte, then packed: block count, blocks, shared texts
//	block  cell, size, earliest time, time range, checksum
//	data   the entries packed, then their annexes packed
//	entry  see cursor.append
const formatVersion = 1

// Codes of an entry's Shared. Higher ones say where it is in the spill's shared texts.
const (
	sharedNil = iota
	sharedInline
	firstSharedText
)

const sharedLengthBits = 10

func sharedCodeOf(offset, length int) uint32 {
	return firstSharedText + uint32(offset<<sharedLengthBits|length)
}

// A cursor is the last entry of a block, from which the next is stored as a difference.
type cursor struct {
	second, position int64
	annexes          []byte // in reading, those yet to come; nil if they are not wanted
}

func (c *cursor) append(b []byte, e *Entry, label, shared uint32) []byte {
	second := e.Time / 1e9
	b = binary.AppendVarint(b, second-c.second)
	b = binary.AppendVarint(b, e.Position-c.position)
	b = binary.LittleEndian.AppendUint32(b, e.Digest)
	b = binary.AppendUvarint(b, uint64(len(e.Body)))
	b = binary.LittleEndian.AppendUint32(b, shared)
	b = model.Append(binary.AppendUvarint(b, uint64(len(e.Key))), e.Key)
	b = append(binary.AppendUvarint(b, nullableLength(e.Subkey)), e.Subkey...)
	b = binary.AppendUvarint(b, uint64(e.Time-second*1e9))
	b = binary.AppendUvarint(b, uint64(label))
	b = binary.AppendUvarint(b, uint64(len(e.Annex)))
	b = append(b, e.Body...)
	if shared == sharedInline {
		b = append(binary.AppendUvarint(b, uint64(len(e.Shared))), e.Shared...)
	}
	c.second, c.position = second, e.Position
	return b
}

// cut is the reverse of append. It trusts b, which has passed its checksum.
func (c *cursor) cut(b []byte, e *Entry, labels []int64, sharedTexts []byte) (rest []byte) {
	var n, body uint64
	n, b = cutNumber(b)
	c.second += signed(n)
	n, b = cutNumber(b)
	c.position += signed(n)
	e.Position, e.Digest = c.position, binary.LittleEndian.Uint32(b)
	body, b = cutNumber(b[4:])
	shared := binary.LittleEndian.Uint32(b)
	n, b = cutNumber(b[4:])
	e.Key = b[:n]
	n, b = cutNumber(b[n:])
	e.Subkey, b = cutNullable(b, n)
	n, b = cutNumber(b)
	e.Time = c.second*1e9 + int64(n)
	n, b = cutNumber(b)
	e.Label = labels[n]
	n, b = cutNumber(b)
	if e.Annex = nil; c.annexes != nil {
		e.Annex, c.annexes = c.annexes[:n], c.annexes[n:]
	}
	e.Body, b = b[:body], b[body:]
	switch shared {
	case sharedNil:
		e.Shared = nil
	case sharedInline:
		n, b = cutNumber(b)
		e.Shared, b = b[:n], b[n:]
	default:
		offset, length := (shared-firstSharedText)>>sharedLengthBits, (shared-firstSharedText)%(1<<sharedLengthBits)
		e.Shared = sharedTexts[offset : offset+length : offset+length]
	}
	return b
}

// cutNumber is binary.Uvarint without the checks, which makes it short enough to be inlined.
func cutNumber(b []byte) (n uint64, rest []byte) {
	for i := 0; ; i++ {
		n |= uint64(b[i]&0x7F) << (7 * uint(i) & 63)
		if b[i] < 0x80 {
			return n, b[i+1:]
		}
	}
}

func signed(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// A block is some entries of one cell.
type block struct {
	cell             int
	offset, size     int64
	earliest, latest int64
	checksum         uint64
}

// An index says what a spill holds.
type index struct {
	blocks []block
	shared []byte // the texts, end to end
	memory int
}

func (x *index) encode() []byte {
	b := binary.AppendUvarint(nil, uint64(len(x.blocks)))
	for _, k := range x.blocks {
		for _, n := range []int64{int64(k.cell), k.size, k.earliest, k.latest - k.earliest} {
			b = binary.AppendUvarint(b, uint64(n))
		}
		b = binary.LittleEndian.AppendUint64(b, k.checksum)
	}
	b = append(b, x.shared...)
	return appendPacked([]byte{formatVersion}, b)
}

var errChecksum = errors.New("a checksum does not match")

func decodeIndex(stored []byte, checksum uint64) (*index, error) {
	if len(stored) == 0 || xxh3.Hash(stored) != checksum {
		return nil, errChecksum
	}
	if stored[0] != formatVersion {
		return nil, fmt.Errorf("it has format %d, which takes a newer clickmill", stored[0])
	}
	b, _, err := cutPacked(nil, stored[1:])
	if err != nil {
		return nil, err
	}
	next := func() int64 {
		n, rest := cutNumber(b)
		b = rest
		return int64(n)
	}
	x := &index{memory: len(b), blocks: make([]block, next())}
	var offset int64
	for i := range x.blocks {
		k := block{cell: int(next()), offset: offset, size: next(), earliest: next(), latest: next()}
		k.latest += k.earliest
		k.checksum, b = binary.LittleEndian.Uint64(b), b[8:]
		x.blocks[i], offset = k, offset+k.size
	}
	x.shared, x.memory = b, x.memory+48*len(x.blocks)
	return x, nil
}
