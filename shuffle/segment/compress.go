package segment

import (
	"encoding/binary"
	"slices"

	"github.com/minio/minlz"
)

// appendCompressed appends data as MinLZ blocks, each after its size, and then a
// size of zero. Only a huge line or index takes more than one block.
func appendCompressed(dst, data []byte) []byte {
	for part := range slices.Chunk(data, minlz.MaxBlockSize) {
		sizeAt := len(dst)
		dst = binary.LittleEndian.AppendUint32(dst, 0)
		dst, _ = minlz.AppendEncoded(dst, part, minlz.LevelSuperFast) // fails only on a larger part
		binary.LittleEndian.PutUint32(dst[sizeAt:], uint32(len(dst)-sizeAt-4))
	}
	return binary.LittleEndian.AppendUint32(dst, 0)
}

// cutCompressed is the reverse of appendCompressed. It decodes into buffer if that
// is large enough. It does not check the sizes in b, which has passed its checksum.
func cutCompressed(buffer, b []byte) (data, rest []byte, err error) {
	data = buffer[:0]
	for {
		size := binary.LittleEndian.Uint32(b)
		part := b[4 : 4+size]
		b = b[4+size:]
		if size == 0 {
			return data, b, nil
		}
		length, err := minlz.DecodedLen(part)
		if err != nil {
			return nil, nil, err
		}
		data = slices.Grow(data, length)
		if _, err := minlz.Decode(data[len(data):], part); err != nil {
			return nil, nil, err
		}
		data = data[:len(data)+length]
	}
}
