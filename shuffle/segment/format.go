package segment

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// A segment is its blocks, in the order of their buckets, and then its index.
// Each is compressed by itself, so that a ranged read can fetch any buckets.
//
//	block  its entries, compressed; then their payloads, compressed
//	entry  see blockCursor.append
//	index  a version byte; then, compressed, the number of blocks, a header for each, and the shared texts
//	header bucket, size, earliest time, latest less earliest, checksum
//
// Version 2 has the layout of version 1, but its records may have fields that release 0.1 can't decode.
const formatVersion = 2

// An entry stores its Shared text as a code. Codes from firstSharedText on give
// the offset and the length of the text among the segment's shared texts.
const (
	sharedNil    = iota
	sharedInline // the text follows the entry
	firstSharedText
)

const sharedLengthBits = 10

func sharedCodeOf(offset, length int) uint32 {
	return firstSharedText + uint32(offset<<sharedLengthBits|length)
}

// A blockCursor writes or reads the entries of one block. The time and the
// position of an entry are stored as differences from those of the one before.
type blockCursor struct {
	second, position int64
	payloads         []byte // in reading, those still to come; nil if they are skipped
}

func (c *blockCursor) append(b []byte, e *Entry, chunkIndex, sharedCode uint32) []byte {
	second := e.Time / 1e9
	b = binary.AppendVarint(b, second-c.second)
	b = binary.AppendVarint(b, e.Position-c.position)
	b = binary.LittleEndian.AppendUint32(b, e.Digest)
	b = binary.AppendUvarint(b, uint64(len(e.Body)))
	b = binary.LittleEndian.AppendUint32(b, sharedCode)
	b = binary.AppendUvarint(b, uint64(len(e.Key)))
	b = bytesutil.Append(b, e.Key)
	b = binary.AppendUvarint(b, nullableLength(e.Subkey))
	b = append(b, e.Subkey...)
	b = binary.AppendUvarint(b, uint64(e.Time-second*1e9))
	b = binary.AppendUvarint(b, uint64(chunkIndex))
	b = binary.AppendUvarint(b, uint64(len(e.Payload)))
	b = append(b, e.Body...)
	if sharedCode == sharedInline {
		b = binary.AppendUvarint(b, uint64(len(e.Shared)))
		b = append(b, e.Shared...)
	}
	c.second = second
	c.position = e.Position
	return b
}

// cut is the reverse of append. It does not check b, which has passed its checksum.
func (c *blockCursor) cut(b []byte, e *Entry, in *Input, sharedTexts []byte) (rest []byte) {
	secondDelta, b := cutUvarint(b)
	c.second += unzigzag(secondDelta)
	positionDelta, b := cutUvarint(b)
	c.position += unzigzag(positionDelta)
	e.Position = c.position
	e.Digest = binary.LittleEndian.Uint32(b)
	bodyLength, b := cutUvarint(b[4:])
	sharedCode := binary.LittleEndian.Uint32(b)
	keyLength, b := cutUvarint(b[4:])
	e.Key = b[:keyLength]
	subkeyLength, b := cutUvarint(b[keyLength:])
	e.Subkey, b = cutNullable(b, subkeyLength)
	nanos, b := cutUvarint(b)
	e.Time = c.second*1e9 + int64(nanos)

	chunkIndex, b := cutUvarint(b)
	e.ChunkID = in.ChunkIDs[chunkIndex]
	e.FileRank = 0
	if in.FileRanks != nil {
		e.FileRank = in.FileRanks[chunkIndex]
	}
	payloadLength, b := cutUvarint(b)
	e.Payload = nil
	if c.payloads != nil {
		e.Payload, c.payloads = c.payloads[:payloadLength], c.payloads[payloadLength:]
	}
	e.Body, b = b[:bodyLength], b[bodyLength:]

	switch sharedCode {
	case sharedNil:
		e.Shared = nil
	case sharedInline:
		length, text := cutUvarint(b)
		e.Shared, b = text[:length], text[length:]
	default:
		start := (sharedCode - firstSharedText) >> sharedLengthBits
		end := start + (sharedCode-firstSharedText)%(1<<sharedLengthBits)
		e.Shared = sharedTexts[start:end:end]
	}
	return b
}

// cutUvarint is binary.Uvarint without the checks, which makes it short enough to be inlined.
func cutUvarint(b []byte) (n uint64, rest []byte) {
	for i := 0; ; i++ {
		n |= uint64(b[i]&0x7F) << (7 * uint(i) & 63)
		if b[i] < 0x80 {
			return n, b[i+1:]
		}
	}
}

// unzigzag returns the number that binary.AppendVarint stored as n.
func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// A blockHeader describes a block: some entries of one bucket.
type blockHeader struct {
	bucket           int
	offset, size     int64
	earliest, latest int64
	checksum         uint64
}

const blockHeaderMemory = 48

// An index says what a segment holds.
type index struct {
	blocks      []blockHeader
	sharedTexts []byte // end to end
	memory      int    // that it takes once decoded
}

func (x *index) encode() []byte {
	b := binary.AppendUvarint(nil, uint64(len(x.blocks)))
	for _, h := range x.blocks {
		for _, n := range []int64{int64(h.bucket), h.size, h.earliest, h.latest - h.earliest} {
			b = binary.AppendUvarint(b, uint64(n))
		}
		b = binary.LittleEndian.AppendUint64(b, h.checksum)
	}
	b = append(b, x.sharedTexts...)
	return appendCompressed([]byte{formatVersion}, b)
}

var errChecksum = errors.New("a checksum does not match")

func decodeIndex(stored []byte, checksum uint64) (*index, error) {
	if len(stored) == 0 || xxh3.Hash(stored) != checksum {
		return nil, errChecksum
	}
	if stored[0] > formatVersion {
		return nil, fmt.Errorf("it has format %d, which takes a newer clickmill", stored[0])
	}
	b, _, err := cutCompressed(nil, stored[1:])
	if err != nil {
		return nil, err
	}
	x := &index{memory: len(b)}
	next := func() int64 {
		n, rest := cutUvarint(b)
		b = rest
		return int64(n)
	}
	x.blocks = make([]blockHeader, next())
	var offset int64
	for i := range x.blocks {
		h := &x.blocks[i]
		h.offset = offset
		h.bucket = int(next())
		h.size = next()
		h.earliest = next()
		h.latest = h.earliest + next()
		h.checksum, b = binary.LittleEndian.Uint64(b), b[8:]
		offset += h.size
	}
	x.sharedTexts = b
	x.memory += blockHeaderMemory * len(x.blocks)
	return x, nil
}
