package benchcode

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Reads reports whether a benchmark function may read a file, judging by the strings
// and go:embed lines in the code that it needs. The package's folder dir and the file's
// name are relative to the top of the revision, with forward slashes.
//
// Code builds its paths in too many ways to follow. So it is enough that it names the
// first step of the way to the file, not counting "..": fixtures for ../fixtures/big.json.
func (c *Code) Reads(function, dir, name string) bool {
	steps, shared := strings.Split(name, "/"), 0
	for _, step := range strings.Split(dir, "/") {
		if shared == len(steps)-1 || steps[shared] != step {
			break
		}
		shared++
	}
	if strings.HasPrefix(name, path.Join(dir, "testdata")+"/") {
		return true
	}
	if c.pathSteps[function] == nil {
		found := map[string]bool{}
		for d := range c.parsed().needs(function) {
			d.addPathSteps(found)
		}
		c.pathSteps[function] = found
	}
	for pattern := range c.pathSteps[function] {
		if matched, _ := path.Match(pattern, steps[shared]); matched {
			return true
		}
	}
	return false
}

var formatVerb = regexp.MustCompile(`%[-+# 0-9.]*[a-z]`)

// maxPath is the length from which a string is taken for content, and not for a path.
const maxPath = 256

// addPathSteps adds a pattern for each part of each string in d that could be a path.
func (d *decl) addPathSteps(patterns map[string]bool) {
	if d.importPath != "" {
		return
	}
	labels := map[ast.Node]bool{} // the names of sub-benchmarks
	for n := range ast.Preorder(d.node) {
		if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Run" {
				labels[call.Args[0]] = true
			}
		}
		literal, ok := n.(*ast.BasicLit)
		if ok && literal.Kind == token.STRING && !labels[n] && len(literal.Value) < maxPath {
			text, _ := strconv.Unquote(literal.Value)
			for step := range strings.SplitSeq(formatVerb.ReplaceAllString(text, "*"), "/") {
				if strings.HasPrefix(step, ".") {
					step = "*" + step // It may be an extension.
				}
				if strings.ContainsFunc(step, unicode.IsLetter) {
					patterns[step] = true
				}
			}
		}
	}
	for w := range d.words() {
		if list, ok := strings.CutPrefix(w.Text, "//go:embed "); ok {
			for _, pattern := range strings.Fields(list) {
				first, _, _ := strings.Cut(strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"), "/")
				patterns[first] = true
			}
		}
	}
}
