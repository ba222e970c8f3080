package bpe

const (
	// maxShort is the length of the longest token that is its own key.
	maxShort   = 7
	bucketBits = 16
)

// A shortTable holds nearly all tokens of up to maxShort bytes, and finds one
// with a single read of memory and no branch.
type shortTable [1 << bucketBits]bucket

// A bucket holds up to four tokens, each as tag|rank. The hash of a short token is
// injective, and the bucket's index and the tag hold all of it between
// them, so equal tags mean equal bytes.
type bucket [4]uint64

// The flags of a place in a bucket, above which a tag has the token's length.
const (
	spilled  = 1 << rankBits // in the last place: more tokens are in the long table
	occupied = spilled << 1  // in every tag, so that none matches an empty place
)

// byLength has, for each length, the low bits of a tag, and a factor that
// drops the bytes past that length and permutes the rest into the top bits.
var byLength = func() (table [maxShort + 1]struct{ factor, mark uint64 }) {
	for n := range table {
		table[n].factor = uint64(mixA) << (64 - 8*n)
		table[n].mark = uint64(2*n+1) * occupied
	}
	return table
}()

// locate returns the bucket and tag for the low n ≤ maxShort bytes of head.
func (t *shortTable) locate(head uint64, n int) (b *bucket, tag uint64) {
	length := &byLength[n&maxShort]
	hash := head * length.factor
	return &t[hash>>(64-bucketBits)], hash<<bucketBits | length.mark
}

// find returns the rank that goes with tag, or noToken.
func (b *bucket) find(tag uint64) uint64 {
	return min(min(b[0]^tag, b[1]^tag), min(b[2]^tag, b[3]&^spilled^tag), noToken)
}

// maySpill is not zero if find gave noToken, and the token may have spilled.
func (b *bucket) maySpill(rank uint64) uint64 { return (rank + 1) & b[3] & spilled }

// add reports whether the token was short enough, and its bucket had room.
func (t *shortTable) add(head uint64, n int, rank uint32) bool {
	if n > maxShort {
		return false
	}
	b, tag := t.locate(head, n)
	if b[3] != 0 {
		b[3] |= spilled
		return false
	}
	used := (b[0]&occupied + b[1]&occupied + b[2]&occupied) / occupied
	b[used] = tag | uint64(rank)
	return true
}
