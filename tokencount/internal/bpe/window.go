package bpe

// Long is the length in bytes from which a piece is merged a window at a time.
const Long = 32

// Later bytes can change the last tokens of a window, so the next window starts
// with the token before this margin.
const (
	marginTokens = 2
	marginBytes  = 40
	// window has room for the margin and as much again, whatever the tokens.
	window = 2 * (marginTokens + 2) * maxToken
)

// Progress is how far the count of one long piece has come. The zero value is
// its beginning.
type Progress struct {
	tokens int // in piece[:at]
	at     int
	// next is the length of the token at offset at. If merging from there
	// begins with the same token, that token is still compatible with the one
	// before it, so the count before it is still right.
	next int
	// widened is how many times the margin was too narrow, and has been doubled.
	widened uint
}

// Resume returns the number of tokens in piece. It reads only what follows p,
// and moves p close to the end. Since p was last used the piece may have grown,
// shrunk, or changed in its last marginBytes. Time is linear in the bytes read,
// and nothing is allocated unless a change reaches back through the whole margin.
func (v *Vocab) Resume(p *Progress, piece string) int {
	if p.at+p.next > len(piece) {
		*p = Progress{widened: p.widened}
	}
	var (
		tree    [2 * window]uint64
		lengths [2 * window]uint8
		merged  string // the text whose tokens are in m
	)
	m := merger{tree[:], lengths[:window], lengths[window:]}
	for {
		size := window << p.widened
		text := piece[p.at:min(p.at+size, len(piece))]
		if len(text) > len(m.starting) {
			m = merger{make([]uint64, 2*size), make([]uint8, size), make([]uint8, size)}
		}
		// In a run of one character, each window is like the last.
		if text != merged {
			m.merge(v, text)
			merged = text
		}
		if p.next != 0 && p.next != int(m.starting[0]) {
			*p = Progress{widened: p.widened + 1}
			continue
		}
		last := p.at+len(text) == len(piece)
		margin := m.advance(p, len(text))
		if last {
			return p.tokens + margin
		}
	}
}

// A merger encodes a window of text in O(n log n).
type merger struct {
	// tree is a tournament tree. Leaf i is rank<<placeShift|i for the pair of
	// parts that starts at byte i, and the root, at 1, is the next to join.
	tree []uint64
	// The length of the part that has its first, or its last, byte at i.
	starting, ending []uint8
}

const placeShift = 64 - rankBits

func (m merger) merge(v *Vocab, text string) {
	const noJoin = noToken << placeShift
	n := len(text)
	tree := m.tree[:2*n]
	for i := range n {
		m.starting[i], m.ending[i], tree[n+i] = 1, 1, noJoin
		if i+1 < n {
			tree[n+i] = uint64(v.pairRank(text, i))<<placeShift | uint64(i)
		}
	}
	for i := n - 1; i > 0; i-- {
		tree[i] = min(tree[2*i], tree[2*i+1])
	}
	set := func(at int, rank uint32) {
		i, least := n+at, uint64(rank)<<placeShift|uint64(at)
		for ; i > 1; i /= 2 {
			tree[i] = least
			least = min(least, tree[i^1])
		}
		tree[1] = least
	}
	for tree[1] < noJoin {
		at := int(tree[1] % (1 << placeShift))
		middle := at + int(m.starting[at])
		stop := middle + int(m.starting[middle])
		m.starting[at], m.ending[stop-1] = uint8(stop-at), uint8(stop-at)
		right := uint32(noToken)
		if stop < n {
			right = v.rank(text, at, stop+int(m.starting[stop]))
		}
		if at > 0 {
			before := at - int(m.ending[at-1])
			set(before, v.rank(text, before, stop))
		}
		set(middle, noToken)
		set(at, right)
	}
}

// advance moves p past the tokens of a merged window of n bytes, up to the last
// before the margin, and returns the number of tokens left.
func (m merger) advance(p *Progress, n int) (margin int) {
	at := n
	for at > 0 && (margin < marginTokens<<p.widened || n-at < marginBytes<<p.widened) {
		at -= int(m.ending[at-1])
		margin++
	}
	if at == 0 {
		return margin
	}
	at -= int(m.ending[at-1])
	for i := 0; i < at; i += int(m.starting[i]) {
		p.tokens++
	}
	p.at, p.next = p.at+at, int(m.starting[at])
	return margin + 1
}
