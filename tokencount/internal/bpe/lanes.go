package bpe

import "encoding/binary"

// Each join of two parts in a piece depends on the lookups of the join before. So
// short pieces are merged several at a time, each in its own lane, with one join of
// each lane in turn. The processor can then overlap the lookups.
const (
	lanes = 16

	// There is a queue for each width, which is the number of groups of eight pairs in a piece.
	group  = 8
	widths = Long / group

	placeBits = 5 // enough for an offset below Long
	// noJoin marks a pair that is not a token. It is above every real join.
	noJoin = noToken << placeBits
	// noOffset is an offset at which no pair starts.
	noOffset = Long - 1
)

// A mergeQueue holds pieces of one width that are waiting to be merged.
type mergeQueue struct {
	starts [lanes]int
	sizes  [lanes]uint8
	places [lanes]uint16 // in repeats
	n      int
}

// enqueue counts a short piece that is not a token. A piece seen earlier in the text
// is counted at once, and any other is queued for merging.
func (t *Tally) enqueue(start, size int) {
	place := t.repeats.place(t.text, start, size)
	if count := t.repeats.count(place, t.text, start, size); count > 0 {
		t.tokens += count
		return
	}
	width := (size - 2) / group
	w := &t.queues[width]
	w.starts[w.n], w.sizes[w.n], w.places[w.n] = start, uint8(size), place
	if w.n++; w.n == lanes {
		t.mergeQueued(width)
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
	// and before the first is noOffset, so such a pair has no positive length.
	next, previous [Long]uint8
	text           [Long + 8]byte
}

var singleBytes = func() (l lane) {
	for i := range Long {
		l.next[i], l.previous[i] = uint8(i+1), uint8((i+noOffset)%Long)
	}
	return l
}()

// A query asks for the rank of the pair of parts at an offset in a lane. Four
// bytes are copied as one word.
type query struct{ lane, at, size, _ uint8 }

// A queryList is filled without branches: each query is stored, and kept only
// if it belongs there.
type queryList struct {
	queries [2 * 2 * lanes]query
	n       int
}

func (q *queryList) addIf(keep int, next query) {
	q.queries[uint(q.n)%uint(len(q.queries))] = next
	q.n += keep
}

// A round holds the lanes in use, and the lookups that their last joins need.
type round struct {
	lanes       [lanes]lane
	short, long queryList
}

// mergeQueued counts the pieces of one queue, and empties it.
func (t *Tally) mergeQueued(width int) {
	var (
		r    round
		busy [lanes]uint8
	)
	w := &t.queues[width]
	for i := range w.n {
		r.lanes[i].begin(t.vocab, t.text[w.starts[i]:], w.sizes[i], width)
		busy[i] = uint8(i)
	}
	for n := w.n; n > 0; {
		still := uint32(0)
		for _, i := range busy[:n] {
			l := &r.lanes[i%lanes]
			l.best = least(l.joins[:group])
			for g := group; g <= width*group; g += group {
				l.best = min(l.best, least(l.joins[g:]))
			}
			// The piece is not a token, so a join that leaves two parts is
			// the last, and need not be carried out.
			busy[still%lanes] = i
			// This adds 1, without a branch, if best < noJoin and parts > 3.
			still += (l.best - noJoin) & (3 - l.parts) >> 31
		}
		n = int(still)
		r.join(busy[:n])
		r.lookUp(t.vocab)
	}
	for i := range w.n {
		l := &r.lanes[i]
		// One part fewer if that last join is possible.
		count := l.parts - (l.best-noJoin)>>31
		t.tokens += int(count)
		t.repeats.set(w.places[i], w.starts[i], w.sizes[i], count)
	}
	w.n = 0
}

func least(joins []uint32) uint32 {
	j := (*[group]uint32)(joins)
	return min(min(j[0], j[1], j[2], j[3]), min(j[4], j[5], j[6], j[7]))
}

// begin sets l to the single bytes of text[:size].
func (l *lane) begin(v *Vocab, text string, size uint8, width int) {
	copy(l.text[:Long], text)
	for g := uint32(0); g <= uint32(width)*group && g < Long; g += group {
		j, t := (*[group]uint32)(l.joins[g:]), (*[group + 1]byte)(l.text[g:])
		pair := func(i uint32) uint32 { return v.pairs[binary.LittleEndian.Uint16(t[i:])]<<placeBits + g + i }
		j[0], j[1], j[2], j[3] = pair(0), pair(1), pair(2), pair(3)
		j[4], j[5], j[6], j[7] = pair(4), pair(5), pair(6), pair(7)
	}
	*(*[group]uint32)(l.joins[size-1:]) = [...]uint32{noJoin, noJoin, noJoin, noJoin, noJoin, noJoin, noJoin, noJoin}
	l.next = singleBytes.next
	l.previous = singleBytes.previous
	l.next[size%Long] = 0
	l.parts = uint32(size)
}

// join carries out the best join of each busy lane, and asks for the ranks of
// the new part with its two neighbours.
func (r *round) join(busy []uint8) {
	r.short.n, r.long.n = 0, 0
	for _, i := range busy {
		l := &r.lanes[i%lanes]
		at := uint8(l.best % Long)
		before, middle := l.previous[at]%Long, l.next[at]%Long
		stop := l.next[middle] % Long
		l.next[at], l.previous[stop] = stop, at
		l.joins[before], l.joins[at], l.joins[middle] = noJoin, noJoin, noJoin
		l.parts--
		r.short.addIf(less(before, stop), query{lane: i, at: before, size: stop - before})
		r.short.addIf(less(at, l.next[stop]), query{lane: i, at: at, size: l.next[stop] - at})
	}
}

// less returns 1 if a < b, and otherwise 0.
func less(a, b uint8) int { return int((uint32(a) - uint32(b)) >> 31) }

// lookUp answers the queries. Its loops are short, so that many reads of the
// tables are under way at once.
func (r *round) lookUp(v *Vocab) {
	for _, q := range r.short.queries[:r.short.n] {
		l, at := &r.lanes[q.lane%lanes], uint32(q.at%Long)
		b, tag := v.short.locate(binary.LittleEndian.Uint64(l.text[at:]), int(q.size))
		rank := b.find(tag)
		l.joins[at] = uint32(rank)<<placeBits | at
		r.long.addIf(int(b.maySpill(rank)/spilled)|less(maxShort, q.size), q)
	}
	for _, q := range r.long.queries[:r.long.n] {
		l, at := &r.lanes[q.lane%lanes], uint32(q.at%Long)
		rank := v.long.rank(view(l.text[at:][:q.size]), binary.LittleEndian.Uint64(l.text[at:]))
		l.joins[at] = rank<<placeBits | at
	}
}
