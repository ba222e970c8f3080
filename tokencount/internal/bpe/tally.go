package bpe

import (
	"math/bits"
	"unicode/utf8"
)

// A Tally counts the tokens in pieces of one text. Whether a piece is a token
// is hard to predict, so pieces are sorted by the work they need, and each kind
// is done in a loop of its own.
type Tally struct {
	vocab   *Vocab
	text    string
	tokens  int
	queues  [widths]mergeQueue
	repeats repeats
}

// Begin prepares a zero Tally for text.
func (t *Tally) Begin(v *Vocab, text string) { t.vocab, t.text = v, text }

// Add counts consecutive pieces, which are valid UTF-8. The first begins at
// start, and ends holds where each ends.
func (t *Tally) Add(start int, ends []int) { t.add(start, ends, true) }

// Total returns the number of tokens in all that was added.
func (t *Tally) Total() int {
	for width := range t.queues {
		if t.queues[width].n > 0 {
			t.mergeQueued(width)
		}
	}
	return t.tokens
}

// add counts consecutive pieces, or queues them. If mayCut is false they
// have already been cut at every boundary that no token spans.
func (t *Tally) add(start int, ends []int, mayCut bool) {
	for len(ends) > 0 {
		batch := ends[:min(len(ends), 64)]
		unknown, long := t.vocab.lookUpBatch(t.text, start, batch)
		t.tokens += len(batch)
		for set := unknown &^ long; set != 0; set &= set - 1 {
			if from, to := pieceAt(start, batch, set); t.vocab.rank(t.text, from, to) == noToken {
				t.addNonToken(from, to, mayCut)
			}
		}
		for set := long; set != 0; set &= set - 1 {
			from, to := pieceAt(start, batch, set)
			if piece := t.text[from:to]; t.vocab.long.rank(piece, load64(piece)) == noToken {
				t.addNonToken(from, to, mayCut)
			}
		}
		start, ends = batch[len(batch)-1], ends[len(batch):]
	}
}

// pieceAt returns the piece that the lowest bit of one of lookUpBatch's results stands for.
func pieceAt(start int, ends []int, set uint64) (from, to int) {
	i := len(ends) - 1 - bits.TrailingZeros64(set)
	if i > 0 {
		start = ends[i-1]
	}
	return start, ends[i]
}

// addNonToken corrects the count for a piece that add counted as one token and
// that is not one.
func (t *Tally) addNonToken(start, end int, mayCut bool) {
	t.tokens--
	size := end - start
	if mayCut && t.text[end-1] >= utf8.RuneSelf && size >= 2*wide && t.addByCuts(start, end) {
		return
	}
	switch {
	case size >= Long:
		t.tokens += t.vocab.Resume(new(Progress), t.text[start:end])
	case size <= 2:
		t.tokens += size
	default:
		t.enqueue(start, size)
	}
}

// lookUpBatch looks up at most 64 pieces, without a branch on the outcome. It returns
// a bit for each that is not among the commonest tokens of its bucket, and a
// bit for each that is too long for a bucket. The last piece has the lowest bit.
func (v *Vocab) lookUpBatch(text string, start int, ends []int) (unknown, long uint64) {
	last := len(text) - 8
	for i, end := range ends {
		if start < 0 || start > last {
			// Too near the end to load a word: leave the rest to the caller.
			rest := uint(len(ends) - i)
			return unknown<<rest | (1<<rest - 1), long << rest
		}
		b, tag := v.short.locate(load64(text[start:start+8]), end-start)
		_, isUnknown := bits.Sub64(noToken, min(b[0]^tag, b[1]^tag), 0)
		unknown, _ = bits.Add64(unknown, unknown, isUnknown)
		_, isLong := bits.Sub64(maxShort, uint64(end-start), 0)
		long, _ = bits.Add64(long, long, isLong)
		start = end
	}
	return unknown, long
}
