package textfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// A utf16Reader converts UTF-16 to UTF-8. It stands in for x/text because
// package stubmodel reads through it, and the libraries link no such module.
type utf16Reader struct {
	in    *bufio.Reader
	order binary.ByteOrder
	out   bytes.Buffer
	err   error
}

func fromUTF16(in *bufio.Reader, order binary.ByteOrder) io.Reader {
	if mark, _ := in.Peek(2); len(mark) == 2 && order.Uint16(mark) == 0xfeff {
		_, _ = in.Discard(2) // What was peeked at is there.
	}
	return &utf16Reader{in: in, order: order}
}

func (r *utf16Reader) Read(p []byte) (int, error) {
	if r.out.Len() == 0 && r.err == nil {
		r.convert()
	}
	if r.out.Len() == 0 {
		return 0, r.err
	}
	return r.out.Read(p)
}

// convert takes one buffer of input. Half a pair or half a unit becomes U+FFFD.
func (r *utf16Reader) convert() {
	var units []byte
	units, r.err = r.in.Peek(r.in.Size())
	// Unless this is the end, the last unit waits, as it may open a pair.
	end := len(units) - 2
	if r.err != nil {
		end = len(units) - 1
	}
	at := 0
	for ; at < end; at += 2 {
		c := rune(r.order.Uint16(units[at:]))
		if utf16.IsSurrogate(c) && at+4 <= len(units) {
			if c = utf16.DecodeRune(c, rune(r.order.Uint16(units[at+2:]))); c != utf8.RuneError {
				at += 2
			}
		}
		r.out.WriteRune(c)
	}
	if r.err != nil && at < len(units) {
		r.out.WriteRune(utf8.RuneError)
	}
	_, _ = r.in.Discard(at) // What was peeked at is there.
}
