package jsonscan

import "strings"

// A stop is why a validator gave up.
type stop int

const (
	short   stop = iota // the text ended first
	invalid             // the text is not JSON
	deep                // it is nested past MaxDepth
)

// A validator finds the end of one value in a window on the input. Its methods
// take the offset at which something starts and return the offset just past it,
// or -1 with the reason recorded.
type validator struct {
	text  string
	final bool // no input follows text
	lines int  // line feeds passed

	stop stop
	at   int
	want string
}

func (v *validator) fail(at int, want string) int {
	v.stop, v.at, v.want = invalid, at, want
	if at >= len(v.text) {
		v.stop, v.at = short, len(v.text)
	}
	return -1
}

// is reports whether the byte at i is c.
func (v *validator) is(i int, c byte) bool { return i < len(v.text) && v.text[i] == c }

func (v *validator) space(i int) int {
	for ; i < len(v.text) && v.text[i] <= ' '; i++ {
		if c := v.text[i]; c == '\n' {
			v.lines++
		} else if c != ' ' && c != '\t' && c != '\r' {
			break
		}
	}
	return i
}

func (v *validator) value(i, depth int) int {
	if i >= len(v.text) {
		return v.fail(i, "a value")
	}
	switch c := v.text[i]; c {
	case '"':
		return v.string(i)
	case '{', '[':
		return v.container(i, c+2, depth+1)
	case 't':
		return v.word(i, "true")
	case 'f':
		return v.word(i, "false")
	case 'n':
		return v.word(i, "null")
	case 'N':
		return v.word(i, "NaN")
	case 'I':
		return v.word(i, "Infinity")
	case '-':
		if v.is(i+1, 'I') {
			return v.word(i, "-Infinity")
		}
		return v.number(i + 1)
	}
	return v.number(i)
}

func (v *validator) container(i int, shut byte, depth int) int {
	if depth > MaxDepth {
		v.stop, v.at = deep, i
		return -1
	}
	if i = v.space(i + 1); v.is(i, shut) {
		return i + 1
	}
	for {
		if shut == '}' {
			if !v.is(i, '"') {
				return v.fail(i, "a key in quotes")
			}
			if i = v.string(i); i < 0 {
				return i
			}
			if i = v.space(i); !v.is(i, ':') {
				return v.fail(i, "':'")
			}
			i = v.space(i + 1)
		}
		if i = v.value(i, depth); i < 0 {
			return i
		}
		if i = v.space(i); v.is(i, shut) {
			return i + 1
		}
		if !v.is(i, ',') {
			return v.fail(i, "',' or '"+string(shut)+"'")
		}
		i = v.space(i + 1)
	}
}

func (v *validator) word(i int, word string) int {
	for n := range len(word) {
		if !v.is(i+n, word[n]) {
			if i+n < len(v.text) && v.text[i+n] > ' ' {
				n = 0 // Show the whole of a wrong word.
			}
			return v.fail(i+n, "a value")
		}
	}
	return i + len(word)
}

func (v *validator) number(i int) int {
	if v.is(i, '0') {
		i++
	} else if i = v.digits(i, "a value"); i < 0 {
		return i
	}
	if v.is(i, '.') {
		if i = v.digits(i+1, "a digit"); i < 0 {
			return i
		}
	}
	if v.is(i, 'e') || v.is(i, 'E') {
		if i++; v.is(i, '+') || v.is(i, '-') {
			i++
		}
		i = v.digits(i, "a digit")
	}
	if i == len(v.text) && !v.final {
		return v.fail(i, "the rest of a number")
	}
	return i
}

func (v *validator) digits(start int, want string) int {
	i, text := start, v.text
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return v.fail(i, want)
	}
	return i
}

func (v *validator) string(i int) int {
	for i++; ; i++ {
		switch i = plainRun(v.text, i); {
		case v.is(i, '"'):
			return i + 1
		case !v.is(i, '\\'):
			return v.fail(i, "the end of a string")
		case v.is(i+1, 'u'):
			i++
			for range 4 {
				if i++; !v.oneOf(i, "0123456789abcdefABCDEF") {
					return v.fail(i, "a hexadecimal digit")
				}
			}
		default:
			if i++; !v.oneOf(i, `"\/bfnrt`) {
				return v.fail(i, "a valid escape")
			}
		}
	}
}

func (v *validator) oneOf(i int, set string) bool {
	return i < len(v.text) && strings.IndexByte(set, v.text[i]) >= 0
}

// endsPlain marks the bytes that cannot stand for themselves in a string.
var endsPlain = func() (t [256]bool) {
	for c := range t {
		t[c] = c < ' ' || c == '"' || c == '\\'
	}
	return t
}()

func plainRun(text string, i int) int {
	for i < len(text) && !endsPlain[text[i]] {
		i++
	}
	return i
}
