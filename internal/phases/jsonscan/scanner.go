// Package jsonscan reads JSON of any length in bounded memory. The caller steps
// into the containers that it wants streamed and takes other values whole, as
// text that has been validated but not decoded.
//
// It accepts what encoding/json accepts, and also NaN, Infinity and -Infinity,
// which Python writes, so that a caller can say what is wrong with them.
package jsonscan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Limits on a value that is taken whole, and on the nesting of any.
const (
	MaxRecord = 64 << 20
	MaxDepth  = 200
)

// The ways in which input can fail, besides a [SyntaxError] or a read error.
var (
	ErrCut      = errors.New("the file ends in the middle of a JSON value")
	ErrTooLarge = fmt.Errorf("a record is larger than the limit of %d MB", MaxRecord>>20)
	ErrTooDeep  = fmt.Errorf("JSON is nested deeper than the limit of %d levels", MaxDepth)
)

// A SyntaxError says what stands where something else should.
type SyntaxError struct{ Found, Want string }

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON: found %q, want %s", e.Found, e.Want)
}

// readSize is how much a Scanner reads at a time.
const readSize = 128 << 10

// A Scanner reads JSON values in sequence. The strings that it returns stay
// valid, but each keeps a piece of the input in memory.
type Scanner struct {
	r       io.Reader // nil once there is no more to read
	err     error     // why, unless the input simply ended
	scratch []byte

	text  string // the window on the input
	at    int
	line  int
	depth int
}

// New returns a scanner of r.
func New(r io.Reader) *Scanner { return &Scanner{r: r, line: 1} }

// Over returns a scanner of text, which starts on the given line.
func Over(text string, line int) Scanner { return Scanner{text: text, line: line} }

// Line returns the line that the scanner has reached, or has failed on.
func (s *Scanner) Line() int { return s.line }

// Err returns the read error that ended the input, if any.
func (s *Scanner) Err() error { return s.err }

// fill at least doubles the unread part of the window, so that scanning a value
// again after each fill stays linear. It reports whether anything was added.
func (s *Scanner) fill() bool {
	if s.r == nil {
		return false
	}
	if s.scratch == nil {
		s.scratch = make([]byte, 32<<10)
	}
	rest := s.text[s.at:]
	want := max(readSize, min(len(rest), MaxRecord-len(rest)+1))
	var b strings.Builder
	b.Grow(len(rest) + want)
	b.WriteString(rest)
	n, err := io.CopyBuffer(&b, io.LimitReader(s.r, int64(want)), s.scratch)
	if n < int64(want) {
		s.r, s.err = nil, err
	}
	s.text, s.at = b.String(), 0
	return n > 0
}

// Peek skips white space and returns the next byte, if there is one.
func (s *Scanner) Peek() (c byte, ok bool) {
	if s.at < len(s.text) && s.text[s.at] > ' ' {
		return s.text[s.at], true
	}
	return s.skipSpace()
}

func (s *Scanner) skipSpace() (byte, bool) {
	for s.at < len(s.text) || s.fill() {
		switch c := s.text[s.at]; c {
		case '\n':
			s.line++
		case ' ', '\t', '\r':
		default:
			return c, true
		}
		s.at++
	}
	return 0, false
}

// Ahead returns up to n of the next bytes, without consuming them.
func (s *Scanner) Ahead(n int) string {
	for len(s.text)-s.at < n {
		if !s.fill() {
			return s.text[s.at:]
		}
	}
	return s.text[s.at : s.at+n]
}

// Discard consumes n bytes that [Scanner.Ahead] has shown, none a line feed.
func (s *Scanner) Discard(n int) { s.at += n }

// SkipLine consumes the rest of the line.
func (s *Scanner) SkipLine() error {
	for skipped := 0; s.at < len(s.text) || s.fill(); {
		if i := strings.IndexByte(s.text[s.at:], '\n'); i >= 0 {
			s.at += i
			break
		}
		if skipped += len(s.text) - s.at; skipped > MaxRecord {
			return ErrTooLarge
		}
		s.at = len(s.text)
	}
	return nil
}

// Value consumes the next value and returns its text. If that is longer than
// limit, it consumes nothing and returns [ErrTooLarge].
func (s *Scanner) Value(limit int) (string, error) {
	if _, ok := s.Peek(); !ok {
		return "", s.cut()
	}
	for {
		v := validator{text: s.text, final: s.r == nil}
		end := v.value(s.at, s.depth)
		switch {
		case end >= 0 && end-s.at <= limit:
			value := s.text[s.at:end]
			s.at, s.line = end, s.line+v.lines
			return value, nil
		case end >= 0, v.stop == short && len(s.text)-s.at > limit:
			return "", ErrTooLarge
		case v.stop == short && !v.final:
			s.fill()
			continue
		}
		s.at, s.line = v.at, s.line+v.lines
		switch v.stop {
		case short:
			return "", s.cut()
		case deep:
			return "", ErrTooDeep
		}
		return "", s.unexpected(v.want)
	}
}

// Open consumes the bracket that [Scanner.Peek] has shown, and reports whether
// the container has a first item. After each item, call [Scanner.Next].
func (s *Scanner) Open() (more bool, err error) {
	shut := s.text[s.at] + 2 // ']' follows '[' by two, and '}' follows '{'.
	s.at++
	if s.depth++; s.depth > MaxDepth {
		return false, ErrTooDeep
	}
	if c, _ := s.Peek(); c == shut {
		return s.Next(shut)
	}
	return true, nil
}

// Next consumes a comma, or the bracket shut that ends the container, and
// reports whether another item follows.
func (s *Scanner) Next(shut byte) (more bool, err error) {
	switch c, _ := s.Peek(); c {
	case ',':
		s.at++
		return true, nil
	case shut:
		s.at++
		s.depth--
		return false, nil
	}
	return false, s.unexpected(fmt.Sprintf("',' or %q", shut))
}

// Key consumes the key of a member and its colon, and returns it unescaped.
func (s *Scanner) Key() (string, error) {
	if c, _ := s.Peek(); c != '"' {
		return "", s.unexpected("a key in quotes")
	}
	if end := plainRun(s.text, s.at+1); end+1 < len(s.text) && s.text[end] == '"' && s.text[end+1] == ':' {
		key := s.text[s.at+1 : end]
		s.at = end + 2
		return key, nil
	}
	quoted, err := s.Value(MaxRecord)
	if err != nil {
		return "", err
	}
	if c, _ := s.Peek(); c != ':' {
		return "", s.unexpected("':'")
	}
	s.at++
	return Text(quoted), nil
}

func (s *Scanner) cut() error {
	if s.err != nil {
		return s.err
	}
	return ErrCut
}

// unexpected describes the next bytes. If only white space is left, the input
// was cut, whatever an editor has added since.
func (s *Scanner) unexpected(want string) error {
	const shown, looked = 20, 4096
	rest := s.Ahead(looked)
	if len(rest) < looked && strings.Trim(rest, " \t\r\n\x00") == "" {
		return s.cut()
	}
	if i := strings.IndexAny(rest, "\r\n"); i >= 0 {
		rest = rest[:max(i, 1)]
	}
	return &SyntaxError{strings.Clone(rest[:min(len(rest), shown)]), want}
}

// Text returns the contents of a value that is a string, "" for null, and any
// other value as it is.
func Text(value string) string {
	switch {
	case value == "null":
		return ""
	case len(value) < 2 || value[0] != '"':
		return value
	case strings.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	var plain string
	if json.Unmarshal([]byte(value), &plain) != nil {
		return value
	}
	return plain
}
