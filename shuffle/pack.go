package shuffle

import (
	"encoding/binary"
	"slices"

	"github.com/minio/minlz"
)

// appendPacked appends data as MinLZ blocks, each after its size, and then a
// size of zero. Only a huge line or index takes more than one block.
func appendPacked(dst, data []byte) []byte {
	for part := range slices.Chunk(data, minlz.MaxBlockSize) {
		start := len(dst) + 4
		dst, _ = minlz.AppendEncoded(append(dst, 0, 0, 0, 0), part, minlz.LevelSuperFast) // fails only on a larger part
		binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return append(dst, 0, 0, 0, 0)
}

// cutPacked is the reverse of appendPacked, into room if that is enough. It trusts b, which has passed its checksum.
func cutPacked(room, b []byte) (data, rest []byte, err error) {
	for data = room[:0]; ; {
		size := binary.LittleEndian.Uint32(b)
		if b = b[4:]; size == 0 {
			return data, b, nil
		}
		n, err := minlz.DecodedLen(b[:size])
		if err == nil {
			data = slices.Grow(data, n)
			_, err = minlz.Decode(data[len(data):], b[:size])
		}
		if err != nil {
			return nil, nil, err
		}
		data, b = data[:len(data)+n], b[size:]
	}
}
