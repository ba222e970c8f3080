// Package twin is the slow, obvious tokenizer that the fast one is tested
// against, and a generator of hard test input. Only tests import it.
package twin

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/pkoukk/tiktoken-go-loader/assets"
	"golang.org/x/text/unicode/rangetable"
)

// An Encoding is a pattern and a vocabulary.
type Encoding struct {
	Name    string
	Ranks   func() map[string]int
	pattern *regexp.Regexp
}

// These are tiktoken's patterns, with two changes for Go's regexp package. \s is
// spelled out as Unicode's white space. The last group stands for \s+(?!\S)|\s,
// and Split does the look-ahead.
var (
	O200k = newEncoding("o200k_base",
		`[^\r\n\pL\pN]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\pM]*[\p{Ll}\p{Lm}\p{Lo}\pM]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?`,
		`[^\r\n\pL\pN]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\pM]+[\p{Ll}\p{Lm}\p{Lo}\pM]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?`,
		`\pN{1,3}`, ` ?[^\s\pL\pN]+[\r\n/]*`, `[\s]*[\r\n]+`, `([\s]+)`)
	Cl100k = newEncoding("cl100k_base",
		`'(?i:[sdmt]|ll|ve|re)`, `[^\r\n\pL\pN]?\pL+`,
		`\pN{1,3}`, ` ?[^\s\pL\pN]+[\r\n]*`, `[\s]+$`, `[\s]*[\r\n]`, `([\s]+)`)

	// Encodings lists both.
	Encodings = []*Encoding{O200k, Cl100k}
)

func newEncoding(name string, alternatives ...string) *Encoding {
	pattern := strings.ReplaceAll(strings.Join(alternatives, "|"), `\s`, `\t-\r\x{85}\pZ`)
	ranks := sync.OnceValue(func() map[string]int { return readRanks(name) })
	return &Encoding{name, ranks, regexp.MustCompile("^(?:" + pattern + ")")}
}

func readRanks(name string) map[string]int {
	ranks := map[string]int{}
	for line := range strings.Lines(string(must(assets.Assets.ReadFile(name + ".tiktoken")))) {
		token, rank, _ := strings.Cut(strings.TrimSpace(line), " ")
		ranks[string(must(base64.StdEncoding.DecodeString(token)))] = must(strconv.Atoi(rank))
	}
	return ranks
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Knows reports whether the twin can be trusted on text. It uses Go's Unicode
// tables, whose version follows the toolchain, while tiktoken's is 16.
func Knows(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !Stable(r) })
}

var unicode15 = rangetable.Assigned("15.0.0")

// Stable reports whether the patterns treat r alike in Unicode 15, 16 and 17.
func Stable(r rune) bool {
	const pharyngealFricative = 'ʕ' // a lower-case letter until Unicode 17 made it caseless
	return unicode.Is(unicode15, r) && r != pharyngealFricative
}

// Split returns the pieces of text.
func (e *Encoding) Split(text string) (pieces []string) {
	for text != "" {
		match := e.pattern.FindStringSubmatch(text)
		piece, spaces := match[0], match[1]
		if spaces != text && utf8.RuneCountInString(spaces) > 1 {
			_, width := utf8.DecodeLastRuneInString(spaces)
			piece = piece[:len(piece)-width]
		}
		pieces, text = append(pieces, piece), text[len(piece):]
	}
	return pieces
}

// Merge returns the tokens of one piece.
func (e *Encoding) Merge(piece string) (parts []string) {
	ranks := e.Ranks()
	for i := range len(piece) {
		parts = append(parts, piece[i:i+1])
	}
	for {
		best, at := len(ranks), -1
		for i := range len(parts) - 1 {
			if rank, ok := ranks[parts[i]+parts[i+1]]; ok && rank < best {
				best, at = rank, i
			}
		}
		if at < 0 {
			return parts
		}
		parts = slices.Replace(parts, at, at+2, parts[at]+parts[at+1])
	}
}

// Count returns the number of tokens in text.
func (e *Encoding) Count(text string) (tokens int) {
	// The round trip turns each invalid byte into U+FFFD.
	for _, piece := range e.Split(string([]rune(text))) {
		tokens += len(e.Merge(piece))
	}
	return tokens
}
