package promptcache

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// text rewrites the string whose opening quote stands before src[at].
func (c *canonical) text(at int) int {
	src, copied, quote := c.src, at-1, -1
	for {
		if quote < at {
			n := bytes.IndexByte(src[at:], '"')
			if n < 0 {
				return len(src)
			}
			quote = at + n
		}
		n := bytes.IndexByte(src[at:quote], '\\')
		if n < 0 {
			c.out = append(c.out, src[copied:quote+1]...)
			return quote + 1
		}
		escape := at + n
		at = escape + len(`\n`)
		if src[escape+1] != 'u' && src[escape+1] != '/' {
			continue // It has no shorter form.
		}
		if r, size := unescape(src[escape:quote]); size > 0 {
			c.out = appendRune(append(c.out, src[copied:escape]...), r)
			at, copied = escape+size, escape+size
		}
	}
}

// unescape decodes the \/ or \u escape at the start of s. Its size is 0 if it is invalid.
func unescape(s []byte) (r rune, size int) {
	const unit = len(`\u0000`)
	codeUnit := func(s []byte) (rune, bool) {
		if len(s) < unit || s[0] != '\\' || s[1] != 'u' {
			return 0, false
		}
		n, err := strconv.ParseUint(string(s[2:unit]), 16, 16)
		return rune(n), err == nil
	}
	if s[1] == '/' {
		return '/', len(`\/`)
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(s[unit:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 2 * unit
		}
	}
	return r, unit
}

// appendRune appends r in the shortest form that a JSON string allows.
func appendRune(out []byte, r rune) []byte {
	const plain, escaped, hex = "\"\\\b\f\n\r\t", `"\bfnrt`, "0123456789abcdef"
	switch i := bytes.IndexRune([]byte(plain), r); {
	case i >= 0:
		return append(out, '\\', escaped[i])
	case r < ' ':
		return append(out, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
	}
	return utf8.AppendRune(out, r)
}
