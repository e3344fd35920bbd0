package table

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

func appendNumber(dst []byte, kind Type, number int64) []byte {
	switch kind {
	case Percent:
		return appendHundredths(dst, number)
	case Double:
		return strconv.AppendFloat(dst, toFloat(number), 'f', -1, 64)
	default:
		return appendInteger(dst, number)
	}
}

func appendHundredths(dst []byte, n int64) []byte {
	if n < 0 {
		dst = append(dst, '-')
		n = -n
	}
	dst = appendInteger(dst, n/100)
	return append(dst, '.', byte('0'+n/10%10), byte('0'+n%10))
}

// appendInteger appends n in decimal. It makes eight digits at a time, with no
// branch on how many there are, which takes a third of strconv's time.
func appendInteger(dst []byte, n int64) []byte {
	const eightDigitsEnd = 100_000_000
	const zeros = '0' * 0x0101010101010101
	if n < 0 {
		return strconv.AppendInt(dst, n, 10)
	}
	if n >= eightDigitsEnd {
		dst = appendInteger(dst, n/eightDigitsEnd)
		return binary.LittleEndian.AppendUint64(dst, eightDigits(uint64(n)%eightDigitsEnd)+zeros)
	}
	digits := eightDigits(uint64(n))
	// The bit that is added keeps the last digit, even if it is a zero.
	leadingZeros := bits.TrailingZeros64(digits|1<<56) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (digits+zeros)>>(8*leadingZeros))
	return dst[:len(dst)-leadingZeros]
}

// eightDigits returns a byte for each decimal digit of n, with the first digit in the lowest byte.
// It splits n into two parts of four digits, four of two, and eight of one. Each
// step divides all the parts at once, by a multiplication and a shift.
func eightDigits(n uint64) uint64 {
	fours := n/10_000 | n%10_000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007F_0000007F
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000F_000F_000F_000F
	return tens | (twos-10*tens)<<8
}
