package bpe

import "math/bits"

// mergeShort counts the tokens of text[start:end], which is shorter than Long.
func (v *Vocab) mergeShort(text string, start, end int) int {
	const placeBits = 6
	n := end - start
	// joins[i] is rank<<placeBits|i for the pair of parts that starts at byte
	// i, so that the least is the next to join.
	var joins [Long]uint32
	for i := range n - 1 {
		joins[i] = v.pairRank(text, start+i)<<placeBits | uint32(i)
	}
	const never = noToken << placeBits
	edges := uint64(1)<<n<<1 - 1 // bit i is set if a part starts or ends at byte i
	for {
		best := uint32(never)
		for _, join := range joins[:n-1] {
			best = min(best, join)
		}
		if best == never {
			return bits.OnesCount64(edges) - 1
		}
		at := int(best % Long)
		after := edges >> at >> 1 << 1 << at
		middle := bits.TrailingZeros64(after)
		edges &^= 1 << middle
		joins[middle], joins[at] = never, never
		after &= after - 1
		stop := bits.TrailingZeros64(after)
		if after &= after - 1; after != 0 {
			joins[at] = v.rank(text, start+at, start+bits.TrailingZeros64(after))<<placeBits | uint32(at)
		}
		if at > 0 {
			before := bits.Len64(edges&(1<<at-1)) - 1
			joins[before] = v.rank(text, start+before, start+stop)<<placeBits | uint32(before)
		}
	}
}
