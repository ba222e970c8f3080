package bpe

// In Chinese, Japanese and Korean a piece can be a whole clause, but few of its
// neighbouring characters are ever in one token. No merge crosses such a
// boundary, so the text on each side can be counted alone, and is often one token.

const cutBits = 19

// A cutFilter is a one-bit Bloom filter of the boundaries that lie inside some
// token and have a character of three bytes on each side.
//
// A token may hold only part of a character. So a boundary is known by the
// whole character on each side where the token has it, and else by the nearest
// byte. A key is those six bytes, with zero for the ones left out.
type cutFilter [1 << cutBits / 64]uint64

const (
	wide = 3 // bytes in a character

	leftWhole, leftByte   = 0x000000_FFFFFF, 0x000000_FF0000
	rightWhole, rightByte = 0xFFFFFF_000000, 0x0000FF_000000
)

func startsWide(b byte) bool { return b&0xF0 == 0xE0 }

func continues(b byte) bool { return b&0xC0 == 0x80 }

func (f *cutFilter) add(token string, head uint64) {
	// Most tokens are short and have no byte from 0xE0 up.
	if len(token) <= 8 && (head&(head<<1)&(head<<2)&0x8080808080808080)<<(64-8*len(token)) == 0 {
		return
	}
	for at := 1; at < len(token); at++ {
		if !startsWide(token[at]) || !continues(token[at-1]) {
			continue
		}
		key := uint64(token[at-1])<<16 | uint64(token[at])<<24
		if at >= wide {
			key |= uint64(token[at-3]) | uint64(token[at-2])<<8
		}
		if at+wide <= len(token) {
			key |= uint64(token[at+1])<<32 | uint64(token[at+2])<<40
		}
		i := key * mixA >> (64 - cutBits)
		f[i/64] |= 1 << (i % 64)
	}
}

// bit takes key*mixA, which is the sum of that product for the key's two sides.
func (f *cutFilter) bit(hash uint64) uint64 {
	i := hash >> (64 - cutBits)
	return f[i/64] >> (i % 64)
}

// mayJoin returns 1 if a token may span the two characters in the low six bytes
// of pair, and 0 if none does.
func (f *cutFilter) mayJoin(pair uint64) int {
	left, right := pair&leftWhole*mixA, pair&rightWhole*mixA
	lastByte, firstByte := pair&leftByte*mixA, pair&rightByte*mixA
	return int(f.bit(left+right)|f.bit(left+firstByte)|f.bit(lastByte+right)|f.bit(lastByte+firstByte)) & 1
}

// addByCuts counts a piece as the stretches between the boundaries that no
// token spans. If there is none, it counts nothing and returns false.
func (t *Tally) addByCuts(start, end int) bool {
	var ends [32]int
	text, from, n := t.text, start, 0
	for at := start; at+2*wide <= end; {
		pair := loadUpTo64(text[at:])
		if !startsWide(byte(pair)) {
			at++
			continue
		}
		if at += wide; !startsWide(byte(pair >> (8 * wide))) {
			continue
		}
		ends[n] = at
		if n += 1 - t.vocab.cuts.mayJoin(pair); n == len(ends) {
			t.add(from, ends[:], false)
			from, n = at, 0
		}
	}
	if from == start && n == 0 {
		return false
	}
	ends[n] = end
	t.add(from, ends[:n+1], false)
	return true
}
