package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on a row or JSON value that is held in memory, and on the nesting of JSON.
const (
	MaxSize  = 64 << 20
	maxDepth = 200
)

// The errors of input that is incomplete or over a limit.
var (
	ErrTruncated = errors.New("the file ends in the middle of a JSON value")
	ErrTooLarge  = fmt.Errorf("a record is larger than the limit of %d MB", MaxSize>>20)
	errTooDeep   = fmt.Errorf("JSON is nested deeper than the limit of %d levels", maxDepth)
)

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A Decoder reads a sequence of JSON values of any length in bounded memory.
// The caller streams large objects and arrays, and takes other values whole,
// as text that has been validated but not decoded.
//
// Package jsontext does the parsing. A Decoder adds line numbers, limits, NaN
// and Infinity, and a way to skip text between top-level values.
type Decoder struct {
	json *jsontext.Decoder
	in   window
}

// NewDecoder returns a decoder of r.
func NewDecoder(r io.Reader) *Decoder { return newDecoder(window{r: r, line: 1}) }

// Decoder returns a decoder of the field's value.
func (f Field) Decoder() *Decoder {
	return newDecoder(window{text: f.Value, masked: maskNonFinite(f.Value), line: f.Line})
}

func newDecoder(in window) *Decoder {
	d := &Decoder{in: in}
	d.in.limit = MaxSize
	d.json = jsontext.NewDecoder(&d.in, lenient...)
	return d
}

// Line returns the line of the next value, or the line that had an error.
func (d *Decoder) Line() int { return d.in.line }

// Err returns the read error that ended the input, if any.
func (d *Decoder) Err() error { return d.in.err }

// Peek returns the next n bytes, or as many as are left.
func (d *Decoder) Peek(n int) string { return d.in.peek(n) }

// More skips white space between top-level values, and reports whether anything follows.
func (d *Decoder) More() bool {
	for d.in.peek(1) != "" {
		if d.in.skip(isSpace); d.in.text != "" {
			return true
		}
	}
	return false
}

// Discard skips n bytes between top-level values, which Peek has returned.
func (d *Decoder) Discard(n int) {
	d.in.advance(n)
	// The parser may have read ahead into them, so it starts again after them.
	d.in.sent = 0
	d.json.Reset(&d.in, lenient...)
}

// DiscardLine skips the rest of a line between top-level values.
func (d *Decoder) DiscardLine() error {
	for skipped := 0; d.in.peek(1) != ""; {
		text, _, ended := strings.Cut(d.in.text, "\n")
		if d.Discard(len(text)); ended {
			break
		}
		if skipped += len(text); skipped > MaxSize {
			return ErrTooLarge
		}
	}
	return nil
}

// Value consumes the next value and returns its text. If the value is longer
// than limit, it consumes nothing and returns [ErrTooLarge].
func (d *Decoder) Value(limit int) (string, error) {
	d.in.limit = limit
	value, err := d.json.ReadValue()
	d.in.limit = MaxSize
	if err != nil {
		if d.nestsTooDeep(d.in.masked[:d.in.sent]) {
			return "", errTooDeep
		}
		return "", d.explain(err)
	}
	if d.nestsTooDeep(d.in.masked[:len(value)]) {
		return "", errTooDeep
	}
	return d.in.advance(len(value)), nil
}

// Object consumes an object. It calls member for each key, and member must
// consume the value.
func (d *Decoder) Object(member func(key string) error) error {
	return d.container(jsontext.KindEndObject, func() error {
		if start := d.Peek(1); start == "{" || start == "[" {
			// The parser would read all of this value before it refused it as a key.
			return fmt.Errorf("invalid JSON: found %q, want a key in quotes", start)
		}
		key, err := d.Value(MaxSize)
		if err == nil {
			_, err = d.next()
		}
		if err != nil {
			return err
		}
		return member(Text(key))
	})
}

// Array consumes an array. It calls element for each value, which element must consume.
func (d *Decoder) Array(element func() error) error {
	return d.container(jsontext.KindEndArray, element)
}

func (d *Decoder) container(end jsontext.Kind, item func() error) error {
	if err := d.bracket(); err != nil {
		return err
	}
	if d.json.StackDepth() > maxDepth {
		return errTooDeep
	}
	for {
		kind, err := d.next()
		switch {
		case err != nil:
			return err
		case kind == end:
			return d.bracket()
		}
		if err := item(); err != nil {
			return err
		}
	}
}

func (d *Decoder) bracket() error {
	if _, err := d.json.ReadToken(); err != nil {
		return d.explain(err)
	}
	d.in.advance(1)
	return nil
}

// next moves the window to the next token in an object or array.
func (d *Decoder) next() (jsontext.Kind, error) {
	kind := d.json.PeekKind()
	if kind == jsontext.KindInvalid {
		_, err := d.json.ReadToken()
		return kind, d.explain(err)
	}
	d.in.skip(func(c byte) bool { return isSpace(c) || c == ',' || c == ':' })
	return kind, nil
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// nestsTooDeep reports whether the value at the start of text, which may be
// incomplete, passes maxDepth. The parser's own limit cannot be set.
func (d *Decoder) nestsTooDeep(text string) bool {
	room := maxDepth - d.json.StackDepth()
	if len(text) <= room || strings.Count(text, "[")+strings.Count(text, "{") <= room {
		return false
	}
	tokens := jsontext.NewDecoder(strings.NewReader(text), lenient...)
	for tokens.StackDepth() <= room {
		if _, err := tokens.ReadToken(); err != nil || tokens.StackDepth() == 0 {
			return false
		}
	}
	return true
}

// truncatedEnd matches the text from a syntax error on, if the only fault is
// that the file was cut: part of a token, then what an editor or a file system adds.
var truncatedEnd = regexp.MustCompile(`^(Na?|-?I[nfit]*|\\(u[[:xdigit:]]{0,3})?)?[ \t\r\n\x00]*$`)

// explain turns an error of the parser into one for the user, and moves to its line.
func (d *Decoder) explain(err error) error {
	if errors.Is(err, ErrTooLarge) {
		return ErrTooLarge
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok { // The input ended between two top-level values.
		return cmp.Or(d.in.err, ErrTruncated)
	}
	parsed := d.in.sent - len(d.json.UnreadBuffer())
	d.in.advance(max(0, parsed+int(syntax.ByteOffset-d.json.InputOffset())))
	const longestEnd = 4096
	rest := d.in.peek(longestEnd)
	if errors.Is(err, io.ErrUnexpectedEOF) || len(rest) < longestEnd && truncatedEnd.MatchString(rest) {
		return cmp.Or(d.in.err, ErrTruncated)
	}
	return fmt.Errorf("invalid JSON: %w", syntax.Err)
}
