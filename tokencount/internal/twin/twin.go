// Package twin is the slow, obvious tokenizer that the fast one is tested
// against, and a source of awkward text. Only tests import it.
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
)

// An Encoding is a pattern and a vocabulary.
type Encoding struct {
	Name    string
	Ranks   func() map[string]int
	pattern *regexp.Regexp
}

// These are tiktoken's patterns, but for two things that Go's lack. \s is
// spelled out as Unicode's white space. And the last group stands for
// \s+(?!\S)|\s, whose look-ahead Split supplies.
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
	return &Encoding{name, sync.OnceValue(func() map[string]int { return readRanks(name) }), regexp.MustCompile("^(?:" + pattern + ")")}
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

// Knows reports whether Go's Unicode tables, which the twin uses, have every
// character of text. They may be older than tiktoken's.
func Knows(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Z, unicode.Cc, unicode.Cf, unicode.Co)
	})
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
