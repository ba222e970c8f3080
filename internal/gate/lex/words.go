// Package lex reads Go source as the compiler does, so that comments and spacing make
// no difference to a comparison.
package lex

import (
	"go/scanner"
	"go/token"
	"iter"
	"slices"
	"strings"
)

// A Word is one token of Go source.
type Word struct {
	Token token.Token
	Text  string
	Line  int
}

// Words yields the tokens of Go source that the compiler heeds. Of the comments, those are
// the directives. Source that cannot be scanned gives a token.ILLEGAL with all its text.
func Words(source []byte) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		file := token.NewFileSet().AddFile("", -1, len(source))
		var s scanner.Scanner
		s.Init(file, source, nil, scanner.ScanComments)
		for {
			pos, tok, text := s.Scan()
			switch {
			case s.ErrorCount > 0:
				yield(Word{token.ILLEGAL, string(source), 1})
				return
			case tok == token.EOF:
				return
			case tok == token.COMMENT && !isDirective(text):
				continue
			case text == "" || tok == token.SEMICOLON:
				text = tok.String()
			}
			if !yield(Word{tok, text, file.PositionFor(pos, false).Line}) {
				return
			}
		}
	}
}

func isDirective(comment string) bool {
	starts := []string{"//go:", "//line ", "/*line ", "//export ", "// +build", "//+build"}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(comment, start) })
}
