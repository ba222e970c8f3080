// Package split cuts text into the pieces within which tokens are merged. It
// gives the same cuts as the regular expressions of tiktoken, without running them.
//
// A [Scanner] has two paths. The general one (piece.go) matches one piece at a
// time, in any script. The fast one (block.go) classifies 64 bytes of ASCII into
// bit masks, and finds all of their pieces with bitwise operations.
package split

// A Pattern is one encoding's way of cutting text.
type Pattern uint8

// The patterns of o200k_base and cl100k_base.
const (
	O200k Pattern = iota
	Cl100k
)

// Unsettled is how many pieces at the end of a text can change when more is
// appended: "we", "'l" becomes "we'll".
const Unsettled = 2

// A Batch receives the end offsets of consecutive pieces.
type Batch [256]int

// A Scanner yields the pieces of one text.
type Scanner struct {
	text    string
	at      int // where the next piece starts
	pattern Pattern
	invalid bool
	runs    *Runs
}

// Scan returns a scanner for the pieces of text. runs may be nil.
func (p Pattern) Scan(text string, runs *Runs) Scanner {
	fillCommon()
	return Scanner{text: text, pattern: p, runs: runs}
}

// Next returns the end offsets of the next pieces, in batch. It returns none
// once the text is used up.
func (s *Scanner) Next(batch *Batch) []int {
	n := 0
	for n+blockSize <= len(batch) && s.at < len(s.text) {
		found := 0
		if s.asciiAhead() {
			found = s.blockEnds((*[blockSize]int)(batch[n:]))
		}
		if found == 0 {
			batch[n], found = s.pieceEnd(s.at), 1
		}
		n += found
		s.at = batch[n-1]
	}
	return batch[:n]
}

// Invalid reports whether the scanner has met a byte that is not UTF-8. It
// cuts around such a byte as it would around U+FFFD.
func (s *Scanner) Invalid() bool { return s.invalid }
