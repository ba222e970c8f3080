package split

import (
	"encoding/binary"
	"unsafe"
)

// masks has, for each kind of byte, one bit for each byte of a block, the first
// lowest.
type masks struct {
	upper, lower, digit      uint64
	space, newline           uint64 // \s, and the [\r\n] among it
	blank, apostrophe, slash uint64 // ' ', '\'' and '/'
	high                     uint64 // not ASCII, and in no other mask
}

// classifyHead classifies the first block of text, padded with NUL.
func (m *masks) classifyHead(text string) {
	if len(text) >= blockSize {
		m.classify(text)
		return
	}
	var padded [blockSize]byte
	copy(padded[:], text)
	// The string is not kept, and padded does not change while it is in use.
	m.classify(unsafe.String(&padded[0], blockSize))
}

// lanes has a byte for each of the first eight masks, which is 1 if the index
// is in that mask. A byte that is not ASCII is marked as both upper and lower.
var lanes = func() (table [256]uint64) {
	for b := range table {
		high := b >= 0x80
		for lane, in := range [...]bool{
			high || 'A' <= b && b <= 'Z', high || 'a' <= b && b <= 'z', '0' <= b && b <= '9',
			b == ' ' || '\t' <= b && b <= '\r', b == '\r' || b == '\n',
			b == ' ', b == '\'', b == '/',
		} {
			if in {
				table[b] |= 1 << (8 * lane)
			}
		}
	}
	return table
}()

// classifyPortable classifies the first blockSize bytes of text.
func (m *masks) classifyPortable(text string) {
	var out [8][8]byte
	for i := range 8 {
		t := text[8*i : 8*i+8]
		row := lanes[t[0]] | lanes[t[1]]<<1 | lanes[t[2]]<<2 | lanes[t[3]]<<3 |
			lanes[t[4]]<<4 | lanes[t[5]]<<5 | lanes[t[6]]<<6 | lanes[t[7]]<<7
		out[0][i], out[1][i], out[2][i], out[3][i] = byte(row), byte(row>>8), byte(row>>16), byte(row>>24)
		out[4][i], out[5][i], out[6][i], out[7][i] = byte(row>>32), byte(row>>40), byte(row>>48), byte(row>>56)
	}
	lane := func(i int) uint64 { return binary.LittleEndian.Uint64(out[i][:]) }
	high := lane(0) & lane(1)
	*m = masks{lane(0) &^ high, lane(1) &^ high, lane(2), lane(3), lane(4), lane(5), lane(6), lane(7), high}
}
