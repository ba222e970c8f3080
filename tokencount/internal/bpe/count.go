package bpe

import (
	"math/bits"
	"unicode/utf8"
)

// Count returns the number of tokens in consecutive pieces of text, which is
// valid UTF-8. The first begins at start, and ends holds where each ends.
func (v *Vocab) Count(text string, start int, ends []int) int {
	t := tally{vocab: v, text: text}
	t.add(start, ends, true)
	for width := range t.waiting {
		if t.waiting[width].n > 0 {
			t.mergeWaiting(width)
		}
	}
	return t.tokens
}

// A tally is a count under way. Whether a piece is a token is hard to predict,
// so pieces are sorted by the work they need, and each kind is done in a loop
// of its own.
type tally struct {
	vocab   *Vocab
	text    string
	tokens  int
	waiting [widths]waitList
}

// add counts consecutive pieces, or sets them waiting. If mayCut is false they
// have already been cut at every boundary that no token spans.
func (t *tally) add(start int, ends []int, mayCut bool) {
	for len(ends) > 0 {
		batch := ends[:min(len(ends), 64)]
		unknown, long := t.vocab.sift(t.text, start, batch)
		t.tokens += len(batch)
		for _, set := range [...]uint64{unknown &^ long, long} {
			for ; set != 0; set &= set - 1 {
				i := bits.TrailingZeros64(set)
				from, to := start, batch[i]
				if i > 0 {
					from = batch[i-1]
				}
				if to-from > maxToken || t.vocab.rank(t.text, from, to) == noToken {
					t.tokens--
					t.addSeveral(from, to, mayCut)
				}
			}
		}
		start, ends = batch[len(batch)-1], ends[len(batch):]
	}
}

// addSeveral counts a piece that is not one token, or sets it waiting.
func (t *tally) addSeveral(start, end int, mayCut bool) {
	switch size := end - start; {
	case mayCut && t.text[end-1] >= utf8.RuneSelf && size >= 2*wide:
		t.addByCuts(start, end)
	case size >= Long:
		t.tokens += t.vocab.Resume(new(Progress), t.text[start:end])
	case size <= 2:
		t.tokens += size
	default:
		t.wait(start, size)
	}
}

// sift looks up at most 64 pieces, without a branch on the outcome. It returns
// a bit for each that is not among the commonest tokens of its bucket, and a
// bit for each that is too long for a bucket.
func (v *Vocab) sift(text string, start int, ends []int) (unknown, long uint64) {
	for _, end := range ends {
		var word uint64
		if start+8 <= len(text) {
			word = load64(text[start : start+8])
		} else {
			word = loadUpTo64(text[start:])
		}
		hash := packedHash(word, end-start)
		b, tag := v.bucket(hash), hash<<bucketBits|occupied
		_, isUnknown := bits.Sub64(noToken, min(b[0]^tag, b[1]^tag), 0)
		unknown, _ = bits.Add64(unknown, unknown, isUnknown)
		_, isLong := bits.Sub64(maxPacked, uint64(end-start), 0)
		long, _ = bits.Add64(long, long, isLong)
		start = end
	}
	return bits.Reverse64(unknown) >> (64 - len(ends)), bits.Reverse64(long) >> (64 - len(ends))
}
