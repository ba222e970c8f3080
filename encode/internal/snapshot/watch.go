package snapshot

// A Watch knows whether a run of values, and all that they point to, is
// untouched. It keeps all that memory alive, so that no address in it can come
// to mean something else. The zero Watch has no values.
//
// Memory is listed in units of a fixed size, so that the loops over them have
// no branch to mispredict and their loads can overlap.
type Watch[T any] struct {
	plan   *plan // of T
	len    int
	roots  []byte // the readable bytes of each value, each at its own offset in a []T
	pairs  []pair
	zeros  []address // SDK types are mostly unset options; copies would outweigh their JSON
	spans  []span
	tables []*table
	pins   []address
	blind  bool // one of the values is uncacheable
}

const (
	pairSize = 16
	zeroSize = 32
)

type pair struct {
	at    address
	saved [2]uint64
}

// A span is a flat block, or one too small for a pair.
type span struct {
	at    address
	saved string
}

// Len returns the number of values watched.
func (w *Watch[T]) Len() int { return w.len }

// Add watches the recorded value too. c is its content, or zero if it is
// uncacheable. c takes on the strings of the value and keeps them alive for w, so
// any earlier Watch that was given c must not be used again.
func (w *Watch[T]) Add(r *Recorder[T], c *Content) {
	w.plan, w.len, w.blind = r.root, w.len+1, w.blind || c.IsZero()
	copy(c.strings, r.strings)
	if w.blind {
		return
	}
	start := len(w.roots)
	w.roots = append(w.roots, make([]byte, w.plan.size)...)
	w.copyRoot(w.roots[start:], addressOf(r.value))
	for _, b := range r.blocks {
		w.addBlock(b)
	}
	saved := c.data
	for _, b := range r.flats {
		w.spans, saved = append(w.spans, span{b.at, saved[:b.size]}), saved[b.size:]
	}
	w.tables = append(w.tables, r.tables...)
	w.pins = append(w.pins, r.pins...)
}

func (w *Watch[T]) copyRoot(to []byte, value address) {
	if !w.plan.gapped {
		copy(to, value.bytes(w.plan.size))
		return
	}
	for _, part := range w.plan.readable {
		copy(to[part.offset:], value.plus(part.offset).bytes(part.size))
	}
}

// sameRoots reports whether the values from first on are, bit for bit, those that were added.
func (w *Watch[T]) sameRoots(first address) bool {
	if !w.plan.gapped {
		return string(first.bytes(len(w.roots))) == string(w.roots)
	}
	for _, part := range w.plan.readable {
		for at := part.offset; at < len(w.roots); at += w.plan.size {
			if string(first.plus(at).bytes(part.size)) != string(w.roots[at:at+part.size]) {
				return false
			}
		}
	}
	return true
}

// addBlock covers b with units, the last of which may overlap the one before.
func (w *Watch[T]) addBlock(b block) {
	if b.size < pairSize {
		w.spans = append(w.spans, span{b.at, string(b.bytes())})
		return
	}
	for done := 0; done < b.size; {
		if start := min(done, b.size-zeroSize); start >= 0 && bitsOfZero(b.at.plus(start)) == 0 {
			w.zeros = append(w.zeros, b.at.plus(start))
			done += zeroSize
			continue
		}
		at := b.at.plus(min(done, b.size-pairSize))
		w.pairs = append(w.pairs, pair{at, [2]uint64{at.word(0), at.word(8)}})
		done += pairSize
	}
}

func bitsOfZero(at address) uint64 { return at.word(0) | at.word(8) | at.word(16) | at.word(24) }

// Untouched reports whether values starts with the very values that are
// watched, and nothing that they point to has changed.
func (w *Watch[T]) Untouched(values []T) bool {
	if w.blind || len(values) < w.len || w.len > 0 && !w.sameRoots(addressOf(&values[0])) || changedBits(w.pairs, w.zeros) != 0 {
		return false
	}
	for _, s := range w.spans {
		if string(s.at.bytes(len(s.saved))) != s.saved {
			return false
		}
	}
	for _, t := range w.tables {
		if !t.intact() {
			return false
		}
	}
	return true
}

func changedBits(pairs []pair, zeros []address) (diff uint64) {
	for i := range pairs {
		p := &pairs[i]
		diff |= (p.at.word(0) ^ p.saved[0]) | (p.at.word(8) ^ p.saved[1])
	}
	for _, at := range zeros {
		diff |= bitsOfZero(at)
	}
	return diff
}

// Reset empties w, and keeps its room.
func (w *Watch[T]) Reset() {
	*w = Watch[T]{
		roots: w.roots[:0], pairs: emptied(w.pairs), zeros: emptied(w.zeros),
		spans: emptied(w.spans), tables: emptied(w.tables), pins: emptied(w.pins),
	}
}

// MoveTo makes to what w was, with little room to spare, and resets w.
func (w *Watch[T]) MoveTo(to *Watch[T]) {
	*to = Watch[T]{
		roots: fitted(to.roots, w.roots), pairs: fitted(to.pairs, w.pairs), zeros: fitted(to.zeros, w.zeros),
		spans: fitted(to.spans, w.spans), tables: fitted(to.tables, w.tables), pins: fitted(to.pins, w.pins),
		plan: w.plan, len: w.len, blind: w.blind,
	}
	w.Reset()
}

// maxIdleRoom, in elements, stops one huge message from costing memory for good.
const maxIdleRoom = 4096

// emptied returns s with no elements, keeping nothing alive.
func emptied[E any](s []E) []E {
	if cap(s) > maxIdleRoom {
		return nil
	}
	if len(s) > 0 {
		clear(s)
	}
	return s[:0]
}

// fitted returns a copy of s, in room if that is about the right size.
func fitted[E any](room, s []E) []E {
	if cap(room) < len(s) || cap(room) > len(s)+len(s)/4+4 {
		return append([]E(nil), s...)
	}
	clear(room[min(len(s), len(room)):])
	return append(room[:0], s...)
}
