package split

import (
	"slices"
	"sync"
	"unicode/utf8"
)

//go:generate python3 gen_ranges.py

// A class is a set of the character sets that the two patterns name.
type class uint8

const (
	upper   class = 1 << iota // [\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]
	lower                     // [\p{Ll}\p{Lm}\p{Lo}\p{M}]
	letter                    // \p{L}
	number                    // \p{N}
	space                     // \s
	newline                   // [\r\n]
	symbol                    // [^\s\p{L}\p{N}]
	trailer                   // [\r\n/]
)

// kinds lists the classes that occur, in the order of gen_ranges.py.
var kinds = [...]class{
	symbol,
	letter | upper,
	letter | lower,
	letter | upper | lower,
	symbol | upper | lower,
	number,
	space,
	space | newline | trailer,
	symbol | trailer,
}

const kindBits = 4

// common holds the class of each code point of the first two planes, which
// have every living script and the emoji. fillCommon must run before it is read.
var common [0x20000]class

var fillCommon = sync.OnceFunc(func() {
	for i, entry := range ranges[:len(ranges)-1] {
		end := min(int(ranges[i+1]>>kindBits), len(common))
		for r := int(entry >> kindBits); r < end; r++ {
			common[r] = kinds[entry%(1<<kindBits)]
		}
	}
})

func classOf(r rune) class {
	if int(r) < len(common) {
		return common[r]
	}
	after, _ := slices.BinarySearch(ranges[:], uint32(r+1)<<kindBits)
	return kinds[ranges[after-1]%(1<<kindBits)]
}

// peek returns the class of the character at offset i and the offset after it.
// The end of the text is in no class.
func (s *Scanner) peek(i int) (class, int) {
	if i >= len(s.text) {
		return 0, i
	}
	if b := s.text[i]; b < utf8.RuneSelf {
		return common[b], i + 1
	}
	if r, ok := decodeWide(s.text, i); ok {
		return common[r], i + 3
	}
	r, width := utf8.DecodeRuneInString(s.text[i:])
	if width == 1 {
		s.invalid = true
	}
	return classOf(r), i + width
}

// decodeWide decodes a three-byte character, as most East Asian ones are. It
// is small enough to be inlined.
func decodeWide(text string, i int) (r uint16, ok bool) {
	if i+2 >= len(text) {
		return 0, false
	}
	a, b, c := uint32(text[i]), uint32(text[i+1]), uint32(text[i+2])
	r = uint16(a<<12 + b<<6 + c - 0x2080)
	// The range leaves out overlong forms and surrogates.
	return r, (a|b<<8|c<<16)&0xC0C0F0 == 0x8080E0 && (r-0x800 < 0xD000 || r >= 0xE000)
}
