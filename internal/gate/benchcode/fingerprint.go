package benchcode

import (
	"crypto/sha256"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// Same reports whether two revisions have the same code for a benchmark function that
// both have. Comments, layout and the module's path do not count, nor does any test
// code that the function does not need.
func Same(a, b *Code, function string) bool {
	return maps.Equal(a.texts, b.texts) || slices.Equal(a.fingerprint(function), b.fingerprint(function))
}

func (c *Code) fingerprint(function string) (parts []string) {
	for d := range c.parsed().needs(function) {
		if d.importPath != "" {
			parts = append(parts, strings.TrimPrefix(d.importPath+"/", c.module+"/"))
		} else {
			parts = append(parts, d.digest())
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// digest hashes d's tokens and compiler directives, without its name if it is a benchmark.
func (d *decl) digest() string {
	if d.hash == "" {
		hash := sha256.New()
		for kind, text := range d.tokens {
			if kind == token.IDENT && strings.HasPrefix(text, "Benchmark") && slices.Contains(d.names, text) {
				continue
			}
			// Breaking a line adds or removes semicolons and commas.
			layout := kind == token.SEMICOLON || kind == token.COMMA
			if !layout && (kind != token.COMMENT || strings.HasPrefix(text, "//go:")) {
				hash.Write([]byte(kind.String() + " " + text + "\n"))
			}
		}
		d.hash = string(hash.Sum(nil))
	}
	return d.hash
}

// tokens yields d's tokens, with its comments.
func (d *decl) tokens(yield func(token.Token, string) bool) {
	text := d.file.text[d.start:d.end]
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, scanner.ScanComments)
	for {
		if _, kind, literal := s.Scan(); kind == token.EOF || !yield(kind, literal) {
			return
		}
	}
}

// A Likeness says how far one benchmark function can be taken for another.
type Likeness int

// The likenesses, from least to most.
const (
	Unlike Likeness = iota
	// Similar means that it uses all of the code under test that the other does, or half of
	// it where one name starts with the other.
	Similar
	// Identical means that only the name differs.
	Identical
)

// Compare says how far the function now of after can be taken for the function was of before.
func Compare(before *Code, was string, after *Code, now string) Likeness {
	if slices.Equal(before.fingerprint(was), after.fingerprint(now)) {
		return Identical
	}
	wanted, used := before.subjects(was), after.subjects(now)
	kept := 0
	for name := range wanted {
		if used[name] {
			kept++
		}
	}
	akin := strings.HasPrefix(now, was) || strings.HasPrefix(was, now)
	if kept > 0 && (kept == len(wanted) || akin && 2*kept >= len(wanted)) {
		return Similar
	}
	return Unlike
}

// subjects returns the names that a function and its helpers use from outside the test files.
func (c *Code) subjects(function string) map[string]bool {
	names := map[string]bool{}
	for d := range closure([]*decl{c.parsed().function(function)}, nil) {
		for _, name := range d.outside {
			names[name] = true
		}
	}
	return names
}
