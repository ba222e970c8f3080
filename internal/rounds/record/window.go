package record

import (
	"io"
	"strings"
)

// readSize is the least that a window reads at a time.
const readSize = 128 << 10

// A window holds the input from a Decoder's next token on. The parser reads a
// masked copy through it, and the Decoder slices values from the original, so
// that they need no allocation and stay valid.
type window struct {
	r   io.Reader // nil once the input has ended
	err error     // why it ended, unless that was io.EOF

	text   string
	masked string // maskNonFinite(text)
	line   int    // of text[0]
	inLine int    // how many bytes of text are known to have no line feed
	sent   int    // how many bytes of masked the parser has read
	limit  int    // how many it may read
}

// Read passes the parser more of the masked text. A read error is passed as
// the end of the input, and is left in w.err.
func (w *window) Read(p []byte) (int, error) {
	// The parser gets little at a time, since Discard makes it read that again.
	const most = 4096
	// A word at the window's end may be incomplete, and so not yet masked.
	n := min(len(p), most, w.limit-w.sent)
	w.peek(w.sent + n + len("-Infinity"))
	switch {
	case w.sent == len(w.text):
		return 0, io.EOF
	case n <= 0:
		return 0, ErrTooLarge
	}
	n = copy(p[:n], w.masked[w.sent:])
	w.sent += n
	return n, nil
}

// peek returns the first n bytes, or fewer if the input ends before them.
func (w *window) peek(n int) string {
	for len(w.text) < n && w.r != nil {
		// Doubling keeps the copying linear in the size of a value.
		more := max(readSize, min(len(w.text), MaxSize-len(w.text)))
		var b strings.Builder
		b.Grow(len(w.text) + more)
		b.WriteString(w.text)
		if n, err := io.Copy(&b, io.LimitReader(w.r, int64(more))); err != nil || n < int64(more) {
			w.r, w.err = nil, err
		}
		w.text, w.masked = b.String(), maskNonFinite(b.String())
	}
	return w.text[:min(n, len(w.text))]
}

// advance removes the first n bytes and returns them.
func (w *window) advance(n int) string {
	passed := w.text[:n]
	w.text, w.masked, w.sent = w.text[n:], w.masked[n:], max(0, w.sent-n)
	// Most tokens are far from a line's end, and counting in each would be slow.
	if w.inLine -= n; w.inLine < 0 {
		w.line += strings.Count(passed, "\n")
		rest, _, _ := strings.Cut(w.text, "\n")
		w.inLine = len(rest)
	}
	return passed
}

// skip removes the leading bytes that match.
func (w *window) skip(match func(byte) bool) {
	n := 0
	for n < len(w.text) && match(w.text[n]) {
		n++
	}
	if n > 0 {
		w.advance(n)
	}
}
