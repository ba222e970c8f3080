// Package benchcode lets one revision's benchmarks run on another revision's code. It
// knows folders and source text, and nothing of git or of how to run the go command.
//
// A [Code] is the test files of one package, read as declarations. [Same]
// tells whether two revisions have the same benchmark. If they do not, an [Excerpt]
// is as much of one revision's test files as its benchmarks need, for use in a build
// overlay. [Code.Reads] tells which files a benchmark may read.
//
// Declarations are linked by name alone, since a revision that does not compile has no
// types. That may keep a declaration too many. The compiler has the last word: what
// it rejects is left out of the excerpt.
package benchcode

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Code is the test files of one package, internal and external.
type Code struct {
	module  string
	texts   map[string]string        // by file name
	parsed  func() *index            // is only called if the text differs from another revision's
	program func() map[string]string // as from [readProgram]
	// pathSteps holds, by function, the patterns that [Code.Reads] matches.
	pathSteps map[string]map[string]bool
}

// Read reads the named test files in dir, which belongs to the module with this path.
func Read(dir string, names []string, module string) (*Code, error) {
	c := &Code{module: module, texts: map[string]string{}, pathSteps: map[string]map[string]bool{}}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		c.texts[name] = string(text)
	}
	c.parsed = sync.OnceValue(func() *index { return newIndex(c.texts, module) })
	c.program = sync.OnceValue(func() map[string]string { return readProgram(dir) })
	return c, nil
}

// A file is one test file.
type file struct {
	name, text string
	external   bool // it is in a package whose name ends in _test
	clauseEnd  int  // the offset after the package clause
	decls      []*decl
	positions  *token.File
}

// A decl is the smallest part of a file that can be left out: a function, an import,
// or one line of a group of variables, types or constants.
type decl struct {
	file *file
	node ast.Node
	// start and end are offsets. They take in the comments before the declaration,
	// which may be directives, and a semicolon after it.
	start, end int
	names      []string // that it declares
	receiver   string   // the type of a method
	variable   bool
	importPath string

	uses    []*decl
	methods []*decl
	// The names that it uses and that no test file declares are in standard if they are known
	// to be of the standard library, and otherwise in outside.
	outside, standard []string
	hash              string // of its words, once that is known
}

// parseFile ignores syntax errors, since the file may be for a newer Go than this one.
func parseFile(name, text string) *file {
	set := token.NewFileSet()
	tree, _ := parser.ParseFile(set, name, text, 0)
	f := &file{name: name, text: text, positions: set.File(tree.FileStart)}
	f.external, f.clauseEnd = strings.HasSuffix(tree.Name.Name, "_test"), f.offset(tree.Name.End())
	start := f.after(tree.Name.End())
	for _, node := range tree.Decls {
		if group, ok := node.(*ast.GenDecl); ok && divisible(group) {
			start = f.offset(group.Lparen) + 1
			for _, spec := range group.Specs {
				f.add(spec, start, group.Tok)
				start = f.after(spec.End())
			}
		} else if ok {
			f.add(node, start, group.Tok)
		} else {
			f.add(node, start, token.FUNC)
		}
		start = f.after(node.End())
	}
	// Only a name that a function declares for itself keeps its object.
	ast.Inspect(tree, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && id.Obj != nil && tree.Scope.Lookup(id.Name) == id.Obj {
			id.Obj = nil
		}
		return true
	})
	return f
}

// divisible reports whether each line of a group means the same without the others.
func divisible(group *ast.GenDecl) bool {
	counts := false
	if group.Tok == token.CONST {
		ast.Inspect(group, func(n ast.Node) bool {
			spec, _ := n.(*ast.ValueSpec)
			id, _ := n.(*ast.Ident)
			counts = counts || spec != nil && spec.Values == nil || id != nil && id.Name == "iota"
			return true
		})
	}
	return group.Lparen.IsValid() && !counts
}

func (f *file) offset(pos token.Pos) int { return f.positions.Offset(pos) }

// after returns the offset of pos, or that past a semicolon which follows it.
func (f *file) after(pos token.Pos) int {
	if rest, ok := strings.CutPrefix(strings.TrimLeft(f.text[f.offset(pos):], " \t"), ";"); ok {
		return len(f.text) - len(rest)
	}
	return f.offset(pos)
}

func (f *file) add(node ast.Node, start int, kind token.Token) {
	d := &decl{file: f, node: node, start: start, end: max(start, f.after(node.End())), variable: kind == token.VAR}
	f.decls = append(f.decls, d)
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			d.names = []string{n.Name.Name}
			if n.Recv != nil {
				d.receiver = receiverType(n.Recv)
			}
		case *ast.TypeSpec:
			d.names = append(d.names, n.Name.Name)
		case *ast.ValueSpec:
			for _, id := range n.Names {
				d.names = append(d.names, id.Name)
			}
		case *ast.ImportSpec:
			d.importPath = strings.Trim(n.Path.Value, "\"`")
			d.names = []string{importName(n, d.importPath)}
		default:
			return true
		}
		return false
	})
}

func receiverType(receiver *ast.FieldList) string {
	for _, field := range receiver.List {
		for n := range ast.Preorder(field.Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name
			}
		}
	}
	return ""
}

// importName returns the name that an import most likely declares.
func importName(spec *ast.ImportSpec, path string) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	elements := strings.Split(path, "/")
	if last := elements[len(elements)-1]; len(elements) > 1 && strings.TrimRight(last, "0123456789") == "v" {
		elements = slices.Delete(elements, len(elements)-1, len(elements))
	}
	return elements[len(elements)-1]
}
