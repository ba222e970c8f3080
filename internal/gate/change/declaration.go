package change

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/gate/lex"
	"github.com/loopbench/loopbench/internal/profiles"
)

// A declaration is a function, a method, or one line of a var or const declaration.
type declaration struct {
	id, file string
	values   []string // the variables or constants that it declares
	words    []lex.Word
}

// declarations returns those of some Go files in a folder.
func (d *Diff) declarations(side int, dir string, files []string) (all []declaration) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		// The file was compiled, so an error means syntax that is newer than this parser.
		name = path.Join(dir, name)
		source, _ := os.ReadFile(d.path(side, name))
		positions := token.NewFileSet()
		file, _ := parser.ParseFile(positions, name, source, parser.SkipObjectResolution|parser.ParseComments)
		fileWords := slices.Collect(lex.Words(source))
		find := func(pos token.Pos, offset int) int {
			line := positions.PositionFor(pos, false).Line + offset
			i, _ := slices.BinarySearchFunc(fileWords, line, func(w lex.Word, line int) int { return w.Line - line })
			return i
		}
		add := func(id string, from, to token.Pos, values []string) {
			if first, end := find(from, 0), find(to, 1); first < end {
				all = append(all, declaration{dir + " " + id, name, values, fileWords[first:end]})
			}
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				id, from := decl.Name.Name, decl.Pos()
				if decl.Recv.NumFields() > 0 {
					id = strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*") + "." + id
				}
				if decl.Doc != nil { // It may hold a directive, such as go:noinline.
					from = decl.Doc.Pos()
				}
				add(id, from, decl.End(), nil)
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.ValueSpec); ok {
						var names []string
						for _, name := range spec.Names {
							names = append(names, name.Name)
						}
						add(strings.Join(names, ","), spec.Pos(), spec.End(), names)
					}
				}
			}
		}
	}
	return all
}

// addEdits adds those declarations of one side that differ from the other side's. It also
// adds, without edited lines, those that use a variable or constant that differs.
func addEdits(edits profiles.Edits, these, others []declaration) {
	byID := map[string][]declaration{} // Several can be named "init" or "_".
	for _, other := range others {
		byID[other.id] = append(byID[other.id], other)
	}
	add := func(decl declaration, lines []int) {
		edits.Files[decl.file] = append(edits.Files[decl.file], profiles.Edit{
			Name: decl.id, Added: byID[decl.id] == nil,
			First: decl.words[0].Line, Last: decl.words[len(decl.words)-1].Line, Lines: lines,
		})
	}
	values := map[string]bool{}
	var unedited []declaration
	for _, decl := range these {
		twins := byID[decl.id]
		if slices.ContainsFunc(twins, func(twin declaration) bool { return sameText(decl.words, twin.words) }) {
			unedited = append(unedited, decl)
			continue
		}
		var other []lex.Word
		if twins != nil {
			other = twins[0].words
		}
		add(decl, editedLines(decl.words, other))
		for _, name := range decl.values {
			values[name] = name != "_"
		}
	}
	for _, decl := range unedited {
		if slices.ContainsFunc(decl.words, func(w lex.Word) bool { return values[w.Text] }) {
			add(decl, nil)
		}
	}
}

func sameText(a, b []lex.Word) bool {
	return slices.EqualFunc(a, b, func(a, b lex.Word) bool { return a.Text == b.Text })
}

// editedLines returns the lines of code that other code lacks. If lines were only removed or
// moved, it returns the first line at which the two differ.
func editedLines(code, other []lex.Word) (edited []int) {
	now, was := splitLines(code), splitLines(other)
	for len(now) > 1 && len(was) > 0 && now[0].Text == was[0].Text {
		now, was = now[1:], was[1:]
	}
	for len(now) > 1 && len(was) > 0 && now[len(now)-1].Text == was[len(was)-1].Text {
		now, was = now[:len(now)-1], was[:len(was)-1]
	}
	unmatched := map[string]int{}
	for _, l := range was {
		unmatched[l.Text]++
	}
	for _, l := range now {
		if unmatched[l.Text]--; unmatched[l.Text] < 0 {
			edited = append(edited, l.Line)
		}
	}
	if edited == nil {
		return []int{now[0].Line}
	}
	return edited
}

// splitLines joins the words of each line into one.
func splitLines(code []lex.Word) (lines []lex.Word) {
	for len(code) > 0 {
		var text strings.Builder
		line := code[0].Line
		for ; len(code) > 0 && code[0].Line == line; code = code[1:] {
			text.WriteString(code[0].Text + " ")
		}
		lines = append(lines, lex.Word{Text: text.String(), Line: line})
	}
	return lines
}
