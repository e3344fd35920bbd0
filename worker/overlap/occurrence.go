package overlap

import (
	"encoding/binary"

	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle"
)

// An occurrence is one stored line. Occurrences sort by line, then by file, then by position.
type occurrence struct {
	line LineID
	// A summary stands for all the occurrences of its line in its file, and sorts before the line's others.
	isSummary bool
	file      int32
	position  int64

	ordinal  int64 // among all the lines that the comparison has scanned
	second   int64
	count    int64
	newCount int64 // those of count that this run has read
	evidence evidence
	verdict  rules.Verdict
}

func (o *occurrence) addTo(sorter *shuffle.Sorter) {
	var buffer [80]byte
	b := append(buffer[:0], o.line[:]...)
	b = append(b, byteOf(!o.isSummary))
	b = binary.BigEndian.AppendUint32(b, uint32(o.file))
	b = binary.BigEndian.AppendUint64(b, uint64(o.position))
	b = append(b, byte(o.evidence), byte(o.verdict))
	for _, n := range [...]int64{o.ordinal, o.second, o.count, o.newCount} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	copy(sorter.Reserve(o.line.Hash(), len(b)), b)
}

// decode is the reverse of addTo.
func (o *occurrence) decode(b []byte) {
	b = b[copy(o.line[:], b):]
	o.isSummary = b[0] == 0
	o.file = int32(binary.BigEndian.Uint32(b[1:]))
	o.position = int64(binary.BigEndian.Uint64(b[5:]))
	o.evidence = evidence(b[13])
	o.verdict = rules.Verdict(b[14])
	b = b[15:]
	for _, n := range [...]*int64{&o.ordinal, &o.second, &o.count, &o.newCount} {
		value, size := binary.Uvarint(b)
		*n = int64(value)
		b = b[size:]
	}
}

func byteOf(b bool) byte {
	if b {
		return 1
	}
	return 0
}
