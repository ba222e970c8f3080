package benchcode

import (
	"go/ast"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An Excerpt is the part of a [Code] that some of its benchmark functions need. To fit it
// to a revision, build [Excerpt.Files] there, and give any errors to [Excerpt.Reject],
// until it builds or has no functions left.
type Excerpt struct {
	*index
	functions []string
	rejected  map[*decl]bool
}

// Excerpt returns the excerpt for these benchmark functions.
func (c *Code) Excerpt(functions []string) *Excerpt {
	return &Excerpt{c.parsed(), functions, map[*decl]bool{}}
}

// Functions returns those that the excerpt still has.
func (e *Excerpt) Functions() []string {
	return slices.DeleteFunc(slices.Clone(e.functions), func(name string) bool { return e.rejected[e.function(name)] })
}

// LostSetUp returns the places, as "file:line", of the init and TestMain functions that
// had to be left out.
func (e *Excerpt) LostSetUp() (places []string) {
	for _, d := range e.setUp {
		if f, ok := d.node.(*ast.FuncDecl); ok && f.Recv == nil && e.rejected[d] {
			places = append(places, d.file.name+":"+strconv.Itoa(d.file.positions.Line(f.Pos())))
		}
	}
	return places
}

// Files returns the text of each test file, by name. What is left out becomes spaces, so
// that failures and profiles give the lines of the real file.
func (e *Excerpt) Files() map[string][]byte {
	roots := slices.Clone(e.setUp)
	for _, name := range e.functions {
		roots = append(roots, e.function(name))
	}
	kept := closure(roots, e.rejected)
	files := map[string][]byte{}
	for _, f := range e.files {
		files[f.name] = e.cut(f, kept)
	}
	return files
}

func (e *Excerpt) cut(f *file, kept map[*decl]bool) []byte {
	used, hasCode := map[*decl]bool{}, false
	for _, d := range f.decls {
		hasCode = hasCode || kept[d] && d.importPath == ""
		for _, other := range d.uses {
			used[other] = true
		}
	}
	text, forDirectives := []byte(f.text), ""
	for _, d := range f.decls {
		// An import that nothing is known to use is a dot import, or has an unexpected
		// name. The compiler will say if it is not needed.
		unsure := d.importPath != "" && hasCode && !used[d] && !e.rejected[d]
		if kept[d] || unsure {
			continue
		}
		for i := d.start; i < d.end; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
		if d.importPath == "embed" || d.importPath == "unsafe" {
			forDirectives += "; import _ " + strconv.Quote(d.importPath)
		}
	}
	return slices.Insert(text, f.clauseEnd, []byte(forDirectives)...)
}

// errorPlace finds the file, line and column of an error. An indented line only adds
// to the error before it.
var errorPlace = regexp.MustCompile(`(?m)^(?:\S.*?[/\\])??([^\s/\\:][^\n/\\:]*_test\.go):(\d+)(?::(\d+))?: `)

// Reject leaves out the declarations that the go command's output complains of, and all
// that depends on them. If the output blames none, it leaves out every function.
func (e *Excerpt) Reject(output string) {
	before := len(e.rejected)
	for _, place := range errorPlace.FindAllStringSubmatch(output, -1) {
		line, _ := strconv.Atoi(place[2])
		column, _ := strconv.Atoi(place[3])
		if d := e.declAt(place[1], line, column); d != nil {
			e.rejected[d] = true
		}
	}
	if len(e.rejected) == before {
		e.rejectCycle(output)
	}
	if len(e.rejected) == before {
		e.functions = nil
	}
	for before != len(e.rejected) {
		before = len(e.rejected)
		e.spread()
	}
}

func (e *Excerpt) declAt(name string, line, column int) *decl {
	for _, f := range e.files {
		if f.name != name || line < 1 || line > f.positions.LineCount() {
			continue
		}
		offset := f.offset(f.positions.LineStart(line)) + max(column-1, 0)
		if i := slices.IndexFunc(f.decls, func(d *decl) bool { return offset < d.end }); i >= 0 {
			return f.decls[i]
		}
	}
	return nil
}

// rejectCycle leaves out the imports by which a test file starts an import cycle. The go
// command gives no line for those.
func (e *Excerpt) rejectCycle(output string) {
	for _, f := range e.files {
		for _, d := range f.decls {
			if d.importPath != "" && !f.external && strings.Contains(output, "imports "+d.importPath+" from ") {
				e.rejected[d] = true
			}
		}
	}
}

// spread rejects what uses a rejected declaration. It also rejects the variables that
// rejected set-up may have filled, or a benchmark would measure an empty input.
func (e *Excerpt) spread() {
	for _, f := range e.files {
		for _, d := range f.decls {
			if slices.ContainsFunc(d.uses, func(used *decl) bool { return e.rejected[used] }) {
				e.rejected[d] = true
			}
		}
	}
	for _, d := range e.setUp {
		if e.rejected[d] && d.receiver == "" {
			for _, variable := range d.mayAssign() {
				e.rejected[variable] = true
			}
		}
	}
}
