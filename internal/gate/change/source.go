package change

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"iter"
	"os"
	"slices"
	"strings"
)

// A word is one token of Go source.
type word struct {
	token token.Token
	text  string
	line  int
}

// words yields the tokens of Go source that the compiler heeds. Of the comments, those are
// the directives. Source that cannot be scanned gives a token.ILLEGAL with all its text.
func words(source []byte) iter.Seq[word] {
	return func(yield func(word) bool) {
		file := token.NewFileSet().AddFile("", -1, len(source))
		var s scanner.Scanner
		s.Init(file, source, nil, scanner.ScanComments)
		for {
			pos, tok, text := s.Scan()
			switch {
			case s.ErrorCount > 0:
				yield(word{token.ILLEGAL, string(source), 1})
				return
			case tok == token.EOF:
				return
			case tok == token.COMMENT && !isDirective(text):
				continue
			case text == "" || tok == token.SEMICOLON:
				text = tok.String()
			}
			if !yield(word{tok, text, file.PositionFor(pos, false).Line}) {
				return
			}
		}
	}
}

func isDirective(comment string) bool {
	starts := []string{"//go:", "//line ", "/*line ", "//export ", "// +build", "//+build"}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(comment, start) })
}

// code returns what the compiler heeds in a Go file. That is nothing for a file with only
// a package clause, such as doc.go.
func code(path string) ([]string, error) {
	source, err := os.ReadFile(path)
	var texts []string
	for w := range words(source) {
		texts = append(texts, w.text)
	}
	if len(texts) == len([]string{"package", "p", ";"}) && texts[0] == "package" {
		return nil, err
	}
	return append(texts, preambles(source)...), err
}

// preambles returns the C code in a cgo file, which is the comment above import "C".
func preambles(source []byte) (texts []string) {
	if !bytes.Contains(source, []byte(`"C"`)) && !bytes.Contains(source, []byte("`C`")) {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly|parser.ParseComments)
	if err != nil {
		return []string{string(source)}
	}
	for _, decl := range file.Decls {
		imports := decl.(*ast.GenDecl)
		for _, spec := range imports.Specs {
			spec := spec.(*ast.ImportSpec)
			for _, doc := range []*ast.CommentGroup{imports.Doc, spec.Doc} {
				if doc != nil && strings.Trim(spec.Path.Value, "\"`") == "C" {
					for _, comment := range doc.List {
						texts = append(texts, comment.Text)
					}
				}
			}
		}
	}
	return texts
}

func isGo(name string) bool { return strings.HasSuffix(name, ".go") }
