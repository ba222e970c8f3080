package corpus

import (
	"math/rand/v2"
	"strconv"
	"unicode/utf8"
)

// A textGenerator makes text by filling in the lines of a [style].
type textGenerator struct {
	random *rand.PCG
	buf    []byte
	// names are the identifiers in use. A few are replaced for each text, as a
	// session moves from file to file, so new words never stop coming.
	names [96]string
}

func newTextGenerator(seed uint64) *textGenerator {
	g := &textGenerator{random: rand.NewPCG(seed, 0x6c6f6f70)}
	for i := range g.names {
		g.names[i] = g.newName()
	}
	return g
}

func (g *textGenerator) intn(n int) int { return int((g.random.Uint64() >> 32) * uint64(n) >> 32) }

// skewed picks from list, favouring its start as a language favours its
// commonest words.
func (g *textGenerator) skewed(list []string) string { return list[g.intn(1+g.intn(len(list)))] }

func (g *textGenerator) newName() string {
	name := []byte(g.skewed(nouns))
	if g.intn(3) == 0 {
		name = []byte(g.skewed(verbs))
	}
	for range g.intn(3) {
		switch g.intn(8) {
		case 0:
			name = append(append(name, '_'), g.skewed(nouns)...)
		case 1, 2:
			// Projects invent words that no vocabulary has, and those cost most to count.
			name = append(name, g.skewed(nouns)...)
		default:
			name = appendTitle(name, g.skewed(nouns))
		}
	}
	return string(name)
}

func appendTitle(b []byte, word string) []byte {
	return append(append(b, word[0]&^0x20), word[1:]...)
}

func (g *textGenerator) id() string { return g.expand("call_%r%r%r") }

// text returns text in the given style that takes about size bytes in JSON.
func (g *textGenerator) text(s style, size int) string {
	for range 2 {
		g.names[g.intn(len(g.names))] = g.newName()
	}
	size = max(size, 8)
	g.buf = g.buf[:0]
	end := 0
	for depth := 1; size > 0; end++ {
		if end == len(g.buf) {
			depth = g.line(s, depth)
		}
		size -= escapedSize(g.buf[end])
	}
	for end < len(g.buf) && !utf8.RuneStart(g.buf[end]) {
		end++
	}
	return string(g.buf[:end])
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
func (g *textGenerator) line(s style, depth int) int {
	template := s.lines[g.intn(len(s.lines))]
	if s.margin != "" {
		g.fill(s.margin)
	}
	if s.indented {
		if g.intn(9) < depth-1 {
			template = "}\n"
			depth--
		}
		for range depth {
			g.buf = append(g.buf, '\t')
		}
		if n := len(template); n > 1 && template[n-2] == '{' {
			depth++
		}
	}
	g.fill(template)
	return depth
}

func (g *textGenerator) expand(template string) string {
	g.buf = g.buf[:0]
	g.fill(template)
	return string(g.buf)
}

// fill adds template, with each of the placeholders below replaced.
func (g *textGenerator) fill(template string) {
	for i := 0; i < len(template); i++ {
		if template[i] != '%' {
			g.buf = append(g.buf, template[i])
			continue
		}
		i++
		switch template[i] {
		case 'i': // identifier
			g.buf = append(g.buf, g.skewed(g.names[:])...)
		case 'T': // type
			g.buf = appendTitle(g.buf, g.skewed(g.names[:]))
		case 'w': // noun
			g.buf = append(g.buf, g.skewed(nouns)...)
		case 'v': // verb
			g.buf = append(g.buf, g.skewed(verbs)...)
		case 'a': // adjective
			g.buf = append(g.buf, g.skewed(adjectives)...)
		case 'n': // number
			g.buf = strconv.AppendInt(g.buf, int64(g.intn(1+g.intn(900))), 10)
		case 'p': // path
			g.fill(g.skewed(paths))
		case 'c': // clause
			g.fill(clauses[g.intn(len(clauses))])
		case 'e': // expression
			g.fill(expressions[g.intn(len(expressions))])
		case 'u': // words that are not ASCII
			g.buf = append(g.buf, g.skewed(nonASCII)...)
		case 'h': // hash
			g.appendRandom("0123456789abcdef")
		case 'r': // part of an id
			g.appendRandom("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
		}
	}
}

func (g *textGenerator) appendRandom(alphabet string) {
	for range 8 {
		g.buf = append(g.buf, alphabet[g.intn(len(alphabet))])
	}
}
