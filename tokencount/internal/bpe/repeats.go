package bpe

const (
	repeatBits = 9
	// A repeat's size and count are both below Long.
	repeatCountBits = 5
	repeatSizeBits  = 5
)

// repeats remembers the counts of the pieces of one text that needed merging,
// since a name that is not a token tends to come again. An entry holds, from the
// top, the offset of the piece in the text, its size and its count.
type repeats [1 << repeatBits]uint64

// place returns the index of the one entry that a piece can have.
func (r *repeats) place(text string, start, size int) uint16 {
	head := loadUpTo64(text[start:]) << (8 * uint(8-min(size, 8)) & 63)
	return uint16((head*mixA + uint64(size)) * mixB >> (64 - repeatBits))
}

// count returns the count of an earlier piece with the same bytes, or 0.
func (r *repeats) count(place uint16, text string, start, size int) int {
	entry := r[place%(1<<repeatBits)]
	earlier := int(entry >> (repeatSizeBits + repeatCountBits))
	if int(entry>>repeatCountBits%(1<<repeatSizeBits)) != size || text[earlier:earlier+size] != text[start:start+size] {
		return 0
	}
	return int(entry % (1 << repeatCountBits))
}

func (r *repeats) set(place uint16, start int, size uint8, count uint32) {
	r[place%(1<<repeatBits)] = (uint64(start)<<repeatSizeBits|uint64(size))<<repeatCountBits | uint64(count)
}
