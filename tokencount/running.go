package tokencount

import (
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/loopbench/loopbench/tokencount/internal/bpe"
	"github.com/loopbench/loopbench/tokencount/internal/split"
)

// A Running is the count of a text that grows at its end. The counts of a
// text's parts do not add up, since "to" and "ken" make one token together. A
// Running gives the count of the whole text however it was divided into writes,
// even inside a UTF-8 sequence.
//
// It keeps only the last few words of the text, and does not read a very long
// word again each time that word grows. Get one from [Encoding.NewRunning]. It is
// not safe for concurrent use, and must not be copied.
type Running struct {
	enc     *Encoding
	settled int    // tokens in the text before tail, which nothing can change
	tail    []byte // valid UTF-8, from the start of a piece
	partial []byte // the start of a UTF-8 sequence that follows tail
	runs    split.Runs
	long    []longPiece
}

// A longPiece is a piece of the tail that is too long to merge again and again.
type longPiece struct {
	start    int
	progress bpe.Progress
}

// writeChunk is how many bytes are appended before the tail is shortened again.
const writeChunk = 16 << 10

// NewRunning returns the count of an empty text.
func (e *Encoding) NewRunning() *Running { return &Running{enc: e} }

// WriteString appends s to the text. It always returns len(s), nil.
func (r *Running) WriteString(s string) (int, error) {
	for at := 0; at < len(s); at += writeChunk {
		r.appendText(s[at:min(at+writeChunk, len(s))])
		r.settle()
	}
	return len(s), nil
}

// Write appends p to the text. It always returns len(p), nil.
func (r *Running) Write(p []byte) (int, error) { return r.WriteString(view(p)) }

// Reset makes the text empty.
func (r *Running) Reset() {
	*r = Running{enc: r.enc, tail: r.tail[:0], partial: r.partial[:0], long: r.long[:0]}
}

// Count returns what [Encoding.Count] would for all that was written.
func (r *Running) Count() int {
	// As the text stands, the bytes of partial are invalid. The next write may
	// complete them, so the U+FFFD appended here is removed again below.
	size := len(r.tail)
	for range r.partial {
		r.tail = utf8.AppendRune(r.tail, utf8.RuneError)
	}
	var batch split.Batch
	text := view(r.tail)
	pieces := r.enc.pattern.Scan(text, &r.runs)
	tokens := r.settled
	for start := 0; start < len(text); {
		ends := pieces.Next(&batch)
		tokens += r.countPieces(text, start, ends)
		start = ends[len(ends)-1]
	}
	r.tail = r.tail[:size]
	r.runs.Truncate(size)
	return tokens
}

// appendText appends s to tail and partial, with U+FFFD for each invalid byte.
func (r *Running) appendText(s string) {
	for len(r.partial) > 0 && len(s) > 0 {
		r.partial, s = append(r.partial, s[0]), s[1:]
		r.partial = append(r.partial[:0], r.appendWhole(view(r.partial))...)
	}
	if utf8.ValidString(s) {
		r.tail = append(r.tail, s...)
		return
	}
	r.partial = append(r.partial, r.appendWhole(s)...)
}

// appendWhole appends the characters of s to tail, and returns any unfinished one.
func (r *Running) appendWhole(s string) (rest string) {
	for utf8.FullRuneInString(s) {
		c, width := utf8.DecodeRuneInString(s)
		r.tail, s = utf8.AppendRune(r.tail, c), s[width:]
	}
	return s
}

// settle counts and drops the pieces of the tail that can no longer change.
func (r *Running) settle() {
	var (
		batch split.Batch
		queue [split.Unsettled + len(batch)]int
	)
	text := view(r.tail)
	pieces := r.enc.pattern.Scan(text, &r.runs)
	start, held := 0, queue[:0]
	for ends := pieces.Next(&batch); len(ends) > 0; ends = pieces.Next(&batch) {
		held = append(held, ends...)
		if n := len(held) - split.Unsettled; n > 0 {
			r.settled += r.countPieces(text, start, held[:n])
			start = held[n-1]
			held = append(held[:0], held[n:]...)
		}
	}
	if start == 0 {
		return
	}
	r.tail = append(r.tail[:0], r.tail[start:]...)
	r.runs.Drop(start)
	r.long = slices.DeleteFunc(r.long, func(p longPiece) bool { return p.start < start })
	for i := range r.long {
		r.long[i].start -= start
	}
}

// countPieces counts consecutive pieces, and resumes the work on long ones.
func (r *Running) countPieces(text string, start int, ends []int) int {
	var short bpe.Tally
	short.Begin(r.enc.vocab, text)
	long := 0
	for len(ends) > 0 {
		n, at := 0, start
		for n < len(ends) && ends[n]-at < resumeFrom {
			at = ends[n]
			n++
		}
		short.Add(start, ends[:n])
		if n == len(ends) {
			break
		}
		long += r.enc.vocab.Resume(r.progressAt(at), text[at:ends[n]])
		start, ends = ends[n], ends[n+1:]
	}
	return short.Total() + long
}

// resumeFrom is the length in bytes from which a piece's progress is kept.
const resumeFrom = 4 * bpe.Long

func (r *Running) progressAt(start int) *bpe.Progress {
	// The piece wanted is usually the last.
	for i := len(r.long) - 1; i >= 0; i-- {
		if r.long[i].start == start {
			return &r.long[i].progress
		}
	}
	r.long = append(r.long, longPiece{start: start})
	return &r.long[len(r.long)-1].progress
}

// view returns b as a string without copying it. That is sound because each
// caller is done with the string before b changes, and nothing that it calls
// keeps a string: the scanner and the vocabulary remember only offsets.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
