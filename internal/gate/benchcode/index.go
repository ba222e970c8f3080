package benchcode

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// An index links the declarations of a package's test files.
type index struct {
	module string
	files  []*file
	byName map[scopedName]*decl
	// setUp are the declarations that can act on a benchmark which does not name them.
	setUp []*decl
}

type scopedName struct {
	external bool
	name     string
}

func newIndex(texts map[string]string, module string) *index {
	x := &index{module: module, byName: map[scopedName]*decl{}}
	var all []*decl
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		f := parseFile(name, texts[name])
		x.files, all = append(x.files, f), append(all, f.decls...)
	}
	for _, d := range all {
		for _, name := range d.names {
			if d.importPath == "" && d.receiver == "" && name != "_" && name != "init" {
				x.byName[scopedName{d.file.external, name}] = d
			}
		}
	}
	for _, d := range all {
		if d.importPath == "" {
			x.link(d)
		}
	}
	for _, d := range all {
		if owner := x.byName[scopedName{d.file.external, d.receiver}]; owner != nil {
			owner.methods = append(owner.methods, d)
		} else if d.receiver != "" || d.runsAtStart() {
			x.setUp = append(x.setUp, d)
		}
	}
	return x
}

// link finds what d uses.
func (x *index) link(d *decl) {
	use := func(name string, external, mayBeImported bool) {
		used := x.byName[scopedName{external, name}]
		if used == nil && mayBeImported && ast.IsExported(name) {
			used = x.byName[scopedName{false, name}]
		}
		if used != nil {
			d.uses = append(d.uses, used)
		} else if types.Universe.Lookup(name) == nil && name != "_" && !slices.Contains(d.names, name) {
			d.outside = append(d.outside, name)
		}
	}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			if n.Obj == nil && (d.receiver == "" || n != d.node.(*ast.FuncDecl).Name) {
				use(n.Name, d.file.external, d.file.external)
			}
		case *ast.SelectorExpr:
			left, _ := n.X.(*ast.Ident)
			switch imported := d.file.importOf(left); {
			case imported != nil && imported.importPath == "testing":
				d.uses = append(d.uses, imported)
			case imported != nil && x.isStandard(imported.importPath):
				d.uses, d.standard = append(d.uses, imported), append(d.standard, n.Sel.Name)
			case imported != nil && d.file.external:
				d.uses = append(d.uses, imported)
				use(n.Sel.Name, false, false)
			case imported != nil:
				d.uses, d.outside = append(d.uses, imported), append(d.outside, n.Sel.Name)
			case left != nil && left.Obj == nil && x.byName[scopedName{d.file.external, left.Name}] == nil &&
				d.file.external:
				use(n.Sel.Name, false, false) // The import's name is not the one that its path suggests.
			case !isTestingValue(left):
				d.outside = append(d.outside, n.Sel.Name)
				ast.Inspect(n.X, visit)
			}
			return false
		}
		return true
	}
	ast.Inspect(d.node, visit)
}

// isStandard applies the go command's rule, by which other import paths have a dot in
// their first element. The main module is often an exception.
func (x *index) isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".") && !strings.HasPrefix(importPath+"/", x.module+"/")
}

// importOf returns the import that id, which may be nil, names.
func (f *file) importOf(id *ast.Ident) *decl {
	for _, d := range f.decls {
		if id == nil || id.Obj != nil || d.importPath == "" { // Imports come first.
			break
		}
		if d.names[0] == id.Name {
			return d
		}
	}
	return nil
}

// isTestingValue reports whether id, which may be nil, is a parameter such as b *testing.B.
func isTestingValue(id *ast.Ident) bool {
	if id == nil || id.Obj == nil {
		return false
	}
	field, ok := id.Obj.Decl.(*ast.Field)
	return ok && slices.Contains([]string{"*testing.B", "*testing.PB", "testing.TB"}, types.ExprString(field.Type))
}

// runsAtStart reports whether d may have an effect before any benchmark starts. A variable
// counts if it has no name, is a flag, or has its value from a test function that uses
// other variables. Any other is only needed by those who use it.
func (d *decl) runsAtStart() bool {
	named := func(name string) bool { return slices.Contains(d.names, name) }
	switch {
	case d.importPath != "":
		return named("_")
	case d.variable:
		isFlag := slices.ContainsFunc(d.uses, func(used *decl) bool { return used.importPath == "flag" })
		return d.calls() && (named("_") || isFlag || len(d.mayAssign()) > 0)
	}
	return d.receiver == "" && (named("init") || named("TestMain"))
}

// calls reports whether d has a call in it, other than a conversion such as (*T)(nil).
func (d *decl) calls() bool {
	for n := range ast.Preorder(d.node) {
		if call, ok := n.(*ast.CallExpr); ok && ast.Unparen(call.Fun) == call.Fun {
			return true
		}
	}
	return false
}

// mayAssign returns the variables that the functions which d runs have a hold of.
func (d *decl) mayAssign() (variables []*decl) {
	seen := map[*decl]bool{d: true}
	for queue := []*decl{d}; len(queue) > 0; queue = queue[1:] {
		for _, used := range queue[0].uses {
			switch {
			case seen[used] || used.variable && queue[0].variable:
				continue
			case used.variable:
				variables = append(variables, used)
			default:
				queue = append(queue, used)
			}
			seen[used] = true
		}
	}
	return variables
}

// function returns the declaration of a benchmark function, or nil.
func (x *index) function(name string) *decl {
	if d := x.byName[scopedName{false, name}]; d != nil {
		return d
	}
	return x.byName[scopedName{true, name}]
}

// closure returns roots, all that they use, and the methods of the types among those.
// It does not enter a declaration that is in without.
func closure(roots []*decl, without map[*decl]bool) map[*decl]bool {
	found := map[*decl]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if d := queue[0]; d != nil && !found[d] && !without[d] {
			found[d] = true
			queue = append(append(queue, d.uses...), d.methods...)
		}
	}
	return found
}

// needs returns all that can have an effect on a benchmark function.
func (x *index) needs(function string) map[*decl]bool {
	return closure(append([]*decl{x.function(function)}, x.setUp...), nil)
}
