package change

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"strings"

	"github.com/loopbench/loopbench/internal/gate/lex"
)

// code returns what the compiler heeds in a Go file. That is nothing for a file with only
// a package clause, such as doc.go.
func code(path string) ([]string, error) {
	source, err := os.ReadFile(path)
	var texts []string
	for w := range lex.Words(source) {
		texts = append(texts, w.Text)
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
