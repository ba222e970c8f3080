package bpe

import "encoding/binary"

// Each join in a piece must wait for the lookups of the one before. So short
// pieces are merged several at a time, a join of each in turn, which lets the
// processor overlap them.
const (
	lanes = 16

	// Pieces wait with others that have as many groups of eight pairs.
	group  = 8
	widths = Long / group

	placeBits = 5 // enough for an offset below Long
	never     = noToken << placeBits
	// nowhere is an offset at which no pair starts.
	nowhere = Long - 1
)

// A waitList holds pieces that are not tokens.
type waitList struct {
	starts [lanes]int
	sizes  [lanes]uint8
	n      int
}

func (t *tally) wait(start, size int) {
	width := (size - 2) / group
	w := &t.waiting[width]
	w.starts[w.n], w.sizes[w.n] = start, uint8(size)
	if w.n++; w.n == lanes {
		t.mergeWaiting(width)
	}
}

// A lane is a piece being merged. Its arrays are indexed by offsets in the piece.
type lane struct {
	// joins[i] is rank<<placeBits|i for the pair of parts that starts at i,
	// so that the least, best, is the next to join.
	joins [Long + group]uint32
	best  uint32
	parts uint32
	// Where the parts after and before the one at i start. Past the last is 0
	// and before the first is nowhere, so such a pair has no positive length.
	next, previous [Long]uint8
	text           [Long + 8]byte
}

var singleBytes = func() (l lane) {
	for i := range Long {
		l.next[i], l.previous[i] = uint8(i+1), uint8((i+nowhere)%Long)
	}
	return l
}()

// mergeWaiting counts the pieces of one wait list, and empties it.
func (t *tally) mergeWaiting(width int) {
	var (
		all  [lanes]lane
		busy [lanes]uint8
	)
	w, v := &t.waiting[width], t.vocab
	for i := range w.n {
		all[i].begin(v, t.text[w.starts[i]:], w.sizes[i], width)
		busy[i] = uint8(i)
	}
	for n := w.n; n > 0; {
		still := 0
		for _, i := range busy[:n] {
			l := &all[i%lanes]
			l.best = least(l.joins[:group])
			for g := group; g <= width*group; g += group {
				l.best = min(l.best, least(l.joins[g:]))
			}
			// The piece is not a token, so a join that leaves two parts is
			// the last, and need not be carried out.
			busy[still%lanes] = i
			still += int((l.best - never) & (3 - l.parts) >> 31)
		}
		n = still
		for _, i := range busy[:n] {
			all[i%lanes].join(v)
		}
	}
	for i := range w.n {
		t.tokens += int(all[i].parts - (all[i].best-never)>>31)
	}
	w.n = 0
}

func least(joins []uint32) uint32 {
	j := (*[group]uint32)(joins)
	return min(min(j[0], j[1], j[2], j[3]), min(j[4], j[5], j[6], j[7]))
}

// begin sets l to the single bytes of text[:size].
func (l *lane) begin(v *Vocab, text string, size uint8, width int) {
	if len(text) >= Long {
		copy(l.text[:Long], text[:Long])
	} else {
		copy(l.text[:], text)
	}
	for i := range min(uint32(width+1)*group, Long) {
		l.joins[i] = v.pairs[binary.LittleEndian.Uint16(l.text[i:])]<<placeBits | i
	}
	*(*[group]uint32)(l.joins[size-1:]) = [...]uint32{never, never, never, never, never, never, never, never}
	l.next, l.previous = singleBytes.next, singleBytes.previous
	l.next[size%Long] = 0
	l.parts = uint32(size)
}

// join carries out the best join, and ranks the new part with its two neighbours.
func (l *lane) join(v *Vocab) {
	at := uint8(l.best % Long)
	before, middle := l.previous[at]%Long, l.next[at]%Long
	stop := l.next[middle] % Long
	l.next[at], l.previous[stop] = stop, at
	l.joins[middle] = never
	l.parts--

	// Written out twice, since a call here would cost more than the lookup.
	size := max(int(l.next[stop])-int(at), 0)
	hash := packedHash(binary.LittleEndian.Uint64(l.text[at:]), size)
	rank := v.bucket(hash).find(hash)
	if v.bucket(hash).unsure(rank, size) != 0 {
		rank = uint64(v.slotRank(view(l.text[at:][:size])))
	}
	l.joins[at] = uint32(rank)<<placeBits | uint32(at)

	size = max(int(stop)-int(before), 0)
	hash = packedHash(binary.LittleEndian.Uint64(l.text[before:]), size)
	rank = v.bucket(hash).find(hash)
	if v.bucket(hash).unsure(rank, size) != 0 {
		rank = uint64(v.slotRank(view(l.text[before:][:size])))
	}
	l.joins[before] = uint32(rank)<<placeBits | uint32(before)
}
