package corpus

import (
	"math/rand/v2"
	"strconv"
	"unicode/utf8"
)

// A writer makes text by filling in the lines of a [style].
type writer struct {
	random *rand.PCG
	buf    []byte
	// names are the identifiers in use. A few are replaced for each text, as a
	// session moves from file to file, so new words never stop coming.
	names [96]string
}

func newWriter(seed uint64) *writer {
	w := &writer{random: rand.NewPCG(seed, 0x6c6f6f70)}
	for i := range w.names {
		w.names[i] = w.newName()
	}
	return w
}

func (w *writer) intn(n int) int { return int((w.random.Uint64() >> 32) * uint64(n) >> 32) }

// skewed picks from list, favouring its start as a language favours its
// commonest words.
func (w *writer) skewed(list []string) string { return list[w.intn(1+w.intn(len(list)))] }

func (w *writer) newName() string {
	name := []byte(w.skewed(nouns))
	if w.intn(3) == 0 {
		name = []byte(w.skewed(verbs))
	}
	for range w.intn(3) {
		switch w.intn(8) {
		case 0:
			name = append(append(name, '_'), w.skewed(nouns)...)
		case 1, 2:
			// A project coins words that no vocabulary has, and those cost most to count.
			name = append(name, w.skewed(nouns)...)
		default:
			name = appendTitle(name, w.skewed(nouns))
		}
	}
	return string(name)
}

func appendTitle(b []byte, word string) []byte {
	return append(append(b, word[0]&^0x20), word[1:]...)
}

func (w *writer) id() string { return w.expand("call_%r%r%r") }

// text returns text in the given style that takes about size bytes in JSON.
func (w *writer) text(s style, size int) string {
	for range 2 {
		w.names[w.intn(len(w.names))] = w.newName()
	}
	size = max(size, 8)
	w.buf = w.buf[:0]
	end := 0
	for depth := 1; size > 0; end++ {
		if end == len(w.buf) {
			depth = w.line(s, depth)
		}
		size -= escapedSize(w.buf[end])
	}
	for end < len(w.buf) && !utf8.RuneStart(w.buf[end]) {
		end++
	}
	return string(w.buf[:end])
}

// escapedSize returns the bytes that encoding/json writes for c.
func escapedSize(c byte) int {
	switch c {
	case '"', '\\', '\n', '\t':
		return 2
	case '<', '>', '&':
		return len(`\u003c`)
	}
	return 1
}

// line adds a line at the given depth of indentation, and returns the next depth.
func (w *writer) line(s style, depth int) int {
	template := s.lines[w.intn(len(s.lines))]
	if s.margin != "" {
		w.fill(s.margin)
	}
	if s.indented {
		if w.intn(9) < depth-1 {
			template = "}\n"
			depth--
		}
		for range depth {
			w.buf = append(w.buf, '\t')
		}
		if n := len(template); n > 1 && template[n-2] == '{' {
			depth++
		}
	}
	w.fill(template)
	return depth
}

func (w *writer) expand(template string) string {
	w.buf = w.buf[:0]
	w.fill(template)
	return string(w.buf)
}

// fill adds template, with each of the placeholders below replaced.
func (w *writer) fill(template string) {
	for i := 0; i < len(template); i++ {
		if template[i] != '%' {
			w.buf = append(w.buf, template[i])
			continue
		}
		i++
		switch template[i] {
		case 'i': // identifier
			w.buf = append(w.buf, w.skewed(w.names[:])...)
		case 'T': // type
			w.buf = appendTitle(w.buf, w.skewed(w.names[:]))
		case 'w': // noun
			w.buf = append(w.buf, w.skewed(nouns)...)
		case 'v': // verb
			w.buf = append(w.buf, w.skewed(verbs)...)
		case 'a': // adjective
			w.buf = append(w.buf, w.skewed(adjectives)...)
		case 'n': // number
			w.buf = strconv.AppendInt(w.buf, int64(w.intn(1+w.intn(900))), 10)
		case 'p': // path
			w.fill(w.skewed(paths))
		case 'c': // clause
			w.fill(clauses[w.intn(len(clauses))])
		case 'e': // expression
			w.fill(expressions[w.intn(len(expressions))])
		case 'u': // words that are not ASCII
			w.buf = append(w.buf, w.skewed(foreign)...)
		case 'h': // hash
			w.scramble("0123456789abcdef")
		case 'r': // part of an id
			w.scramble("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
		}
	}
}

func (w *writer) scramble(alphabet string) {
	for range 8 {
		w.buf = append(w.buf, alphabet[w.intn(len(alphabet))])
	}
}
