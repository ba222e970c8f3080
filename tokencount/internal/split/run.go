package split

import "unicode/utf8"

// Runs remembers how far long runs of one class have been read, so that
// scanning a text again after an append does not read them again. Between uses
// the text may only grow, and by whole characters.
type Runs struct {
	// Only the unsettled pieces are read again, and each has at most two long
	// runs, so the oldest entry can make way for a new one.
	known  [4 * Unsettled]knownRun
	oldest int
}

type knownRun struct {
	start, end, afterMarked int
	in                      class
}

// longRun is the length in bytes from which a run is worth remembering.
const longRun = 64

// Drop tells r that the first n bytes of the text have been removed.
func (r *Runs) Drop(n int) {
	for i := range r.known {
		k := &r.known[i]
		k.start, k.end, k.afterMarked = k.start-n, k.end-n, k.afterMarked-n
		if k.start < 0 {
			*k = knownRun{}
		}
	}
}

// Truncate tells r that the text has been cut back to n bytes, by removing a
// few U+FFFD. Those belong only to runs of symbols, in which nothing is marked.
func (r *Runs) Truncate(n int) {
	for i := range r.known {
		r.known[i].end = min(r.known[i].end, n)
	}
}

// run returns the end of the characters of class in that begin at start, and
// the end of the last of them that is also of class marked, or else start.
// Callers must pass the same marked for the same in, since only in identifies a known run.
func (s *Scanner) run(start int, in, marked class) (end, afterMarked int) {
	r := s.runs
	if r == nil {
		return s.extend(start, start, in, marked)
	}
	for i := range r.known {
		if k := &r.known[i]; k.start == start && k.in == in {
			k.end, k.afterMarked = s.extend(k.end, k.afterMarked, in, marked)
			return k.end, k.afterMarked
		}
	}
	end, afterMarked = s.extend(start, start, in, marked)
	if end-start >= longRun {
		r.known[r.oldest] = knownRun{start, end, afterMarked, in}
		r.oldest = (r.oldest + 1) % len(r.known)
	}
	return end, afterMarked
}

// extend carries a run on from offset i.
func (s *Scanner) extend(i, afterMarked int, in, marked class) (int, int) {
	text := s.text
	for i < len(text) {
		var c class
		next := i + 1
		if b := text[i]; b < utf8.RuneSelf {
			c = common[b]
		} else if r, ok := decodeWide(text, i); ok {
			c, next = common[r], i+3
		} else {
			c, next = s.peek(i)
		}
		if c&in == 0 {
			break
		}
		i = next
		if c&marked != 0 {
			afterMarked = i
		}
	}
	return i, afterMarked
}
