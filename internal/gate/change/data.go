package change

import (
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/gate/testbin"
)

// Nothing declares which files a test reads. So any changed file counts as its data,
// unless one of these rules it out:
//
//   - The test has no code that opens files.
//   - The file belongs to another package, and the test has no way out of its own folder.
//   - The file is source, documentation or a tool's setting, and no string in the test's
//     code names it.
//
// None of them applies to the package's own testdata folder.

// openers are the standard packages that can open a file by its name.
var openers = []string{
	"C", "archive/zip", "crypto/tls", "debug/buildinfo", "debug/elf", "debug/macho", "debug/pe", "go/build",
	"go/importer", "go/parser", "html/template", "io/ioutil", "net/http", "os", "os/exec", "path/filepath",
	"plugin", "syscall", "text/template",
}

// exits are the functions by which code can learn of a folder other than its own.
var exits = []string{
	"Abs", "Caller", "Callers", "Command", "CommandContext", "Environ", "EvalSymlinks", "ExpandEnv", "FileLine",
	"Getenv", "Getwd", "LookupEnv",
}

// clues are what some code shows of the files that it may read.
type clues struct {
	names  map[string]bool // the parts between slashes of every string that could be a path
	globs  []string        // those of the names that are patterns with an extension
	leaves bool            // it may leave its folder
}

// mayRead reports whether the tests of the package in dir may read a changed file.
func (d *Diff) mayRead(dir string, g testbin.Graph) bool {
	var c *clues
	opens := opensFiles(g)
	for _, names := range []map[string]bool{d.files, d.strays} {
		for name := range names {
			if _, ok := below(path.Join(dir, "testdata"), name); ok || d.inFlags(name) {
				return true
			}
			if !opens || isModuleFile(name) {
				continue
			}
			if c == nil {
				c = d.gatherClues(g)
			}
			if d.canFind(c, dir, name) && (d.files[name] && isData(name) || c.name(dir, name)) {
				return true
			}
		}
	}
	return false
}

// inFlags reports whether a flag names a changed file, as -pgo does.
func (d *Diff) inFlags(name string) bool {
	return d.files[name] && (strings.Contains(d.flags, "/"+path.Base(name)) ||
		strings.Contains(d.flags, "="+path.Base(name)))
}

// opensFiles also counts assembly, which can include any file.
func opensFiles(g testbin.Graph) bool {
	for _, n := range g {
		written := !n.Standard && len(n.GoFiles)+len(n.CgoFiles) > 0 // which the test's main package is not
		if written && (len(n.SFiles) > 0 || slices.ContainsFunc(n.Imports, isOpener)) {
			return true
		}
	}
	return false
}

func isOpener(importPath string) bool {
	importPath, _, _ = strings.Cut(importPath, " ")
	return slices.Contains(openers, importPath)
}

// canFind reports whether code that starts in dir has a way to a file.
func (d *Diff) canFind(c *clues, dir, name string) bool {
	rest, ok := below(dir, name)
	if c.leaves || !ok {
		return c.leaves
	}
	owner := path.Dir(name)
	for owner != dir && owner != "." && !d.packages[owner] {
		owner = path.Dir(owner)
	}
	first, _, _ := strings.Cut(rest, "/")
	return owner == dir || c.names[first] || c.names["*"] || c.names["."]
}

// name reports whether the code names a file. Unless that is Go source, its extension is
// enough, and so is one of the folders on the way from dir.
func (c *clues) name(dir, name string) bool {
	file := path.Base(name)
	matches := func(glob string) bool { ok, _ := path.Match(glob, file); return ok }
	if c.names[file] || slices.ContainsFunc(c.globs, matches) {
		return true
	}
	if isGo(name) {
		return false
	}
	for folder := path.Dir(name); ; folder = path.Dir(folder) {
		if _, shared := below(folder, dir); shared {
			return c.names[path.Ext(name)]
		}
		if c.names[path.Base(folder)] {
			return true
		}
	}
}

// gatherClues joins the clues of the flags, and of those Go files of g that are in the tree.
func (d *Diff) gatherClues(g testbin.Graph) *clues {
	all := &clues{names: map[string]bool{}}
	for _, flag := range strings.FieldsFunc(d.flags, func(r rune) bool { return r == ' ' || r == '=' }) {
		all.addString(flag)
	}
	for _, n := range g {
		dir, inside := d.name(head, n.Dir)
		if !inside || n.Standard || !isFolder(n.Module) {
			continue
		}
		all.leaves = all.leaves || len(n.CgoFiles)+len(n.SFiles) > 0
		for _, file := range slices.Concat(n.GoFiles, n.CgoFiles) {
			name := path.Join(dir, file)
			if d.clues[name] == nil {
				d.clues[name] = readClues(filepath.Join(n.Dir, file))
			}
			for part := range d.clues[name].names {
				all.addName(part)
			}
			all.leaves = all.leaves || d.clues[name].leaves
		}
	}
	return all
}

func readClues(file string) *clues {
	source, err := os.ReadFile(file)
	c := &clues{names: map[string]bool{}, leaves: err != nil}
	inImport, depth := false, 0
	for w := range words(source) {
		switch w.token {
		case token.IMPORT:
			inImport = true
		case token.LPAREN:
			depth++
		case token.RPAREN:
			depth--
		case token.SEMICOLON:
			inImport = inImport && depth > 0
		case token.IDENT:
			c.leaves = c.leaves || slices.Contains(exits, w.text)
		case token.STRING:
			if text, _ := strconv.Unquote(w.text); !inImport {
				c.addString(text)
			}
		}
	}
	return c
}

func (c *clues) addString(text string) {
	if strings.Contains(text, "://") || strings.Contains(text, "\n") {
		return
	}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == '\\' }) {
		if part != "." || text == "." {
			c.addName(part)
		}
	}
}

var verbsAsGlobs = strings.NewReplacer("%s", "*", "%v", "*", "%d", "*")

func (c *clues) addName(part string) {
	if c.names[part] {
		return
	}
	c.names[part], c.leaves = true, c.leaves || part == ".."
	// Without a plain extension, it is more likely a regular expression or a message.
	if ext := path.Ext(part); len(ext) > 1 && !strings.ContainsAny(ext, "*%[?") && strings.ContainsAny(part, "*%") {
		c.globs = append(c.globs, verbsAsGlobs.Replace(part))
	}
}
