package change

import (
	"cmp"
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Inputs returns the changed files that are no part of the program, so that a benchmark
// may take them as input. Each has all its names, with those that symbolic links give it.
func (d *Diff) Inputs() map[string][]string {
	inputs, embeds := map[string][]string{}, embedPatterns{}
	isProgram := func(name string) bool {
		return IsSource(name) && !InTestdata(name) || d.isCompiled(name) ||
			embeds.match(d.roots[base], name) || embeds.match(d.roots[head], name)
	}
	for file, names := range d.names {
		if !slices.ContainsFunc(names, isProgram) {
			inputs[file] = names
		}
	}
	return inputs
}

// isCompiled reports whether a file is a program or library that git ignores, which each
// side has probably built from its own code.
func (d *Diff) isCompiled(name string) bool {
	info, err := os.Stat(d.path(head, name))
	isLibrary := slices.Contains([]string{".a", ".o", ".so", ".dylib", ".dll", ".exe"}, path.Ext(name))
	if err != nil { // Git cannot say, and the base may need it to link.
		return isLibrary
	}
	isIgnored := slices.ContainsFunc(d.prepared, func(dir string) bool { _, ok := below(dir, name); return ok })
	return isIgnored && (isLibrary || info.Mode()&0o111 != 0)
}

// Strays returns the files and folders that git ignores and that only head has.
func (d *Diff) Strays() []string { return slices.Sorted(maps.Keys(d.strays)) }

// IsSource reports whether a file is of a kind that the go command builds from.
func IsSource(name string) bool {
	const (
		extensions = ".go .c .cc .cpp .cxx .m .h .hh .hpp .hxx .f .F .for .f90 .s .S .sx .swig .swigcxx .syso .pgo"
		files      = "go.mod go.sum go.work go.work.sum modules.txt"
	)
	return slices.Contains(strings.Fields(extensions), path.Ext(name)) ||
		slices.Contains(strings.Fields(files), path.Base(name))
}

// embedPatterns holds, by folder, the go:embed patterns of the files that are not tests.
type embedPatterns map[string][]string

// match reports whether the program embeds a file. Only a folder above the file can.
func (known embedPatterns) match(top, name string) bool {
	steps := strings.Split(name, "/")
	for depth := range steps {
		dir := filepath.Join(top, path.Join(steps[:depth]...))
		if _, ok := known[dir]; !ok {
			context := build.Default
			context.UseAllFiles = true
			p, _ := context.ImportDir(dir, 0) // It returns what it found despite an error.
			known[dir] = p.EmbedPatterns
		}
		for _, pattern := range known[dir] {
			end := min(depth+1+strings.Count(pattern, "/"), len(steps))
			if matched, _ := path.Match(strings.TrimPrefix(pattern, "all:"), path.Join(steps[depth:end]...)); matched {
				return true
			}
		}
	}
	return false
}

// CopyToBase makes the named files on the base what they are on head, which may mean
// removing them. It writes nothing outside the base, even through a symbolic link.
func (d *Diff) CopyToBase(names []string) error {
	root, err := os.OpenRoot(d.roots[base])
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // It holds no data.
	// A file may have become a folder, or the reverse, so all are removed first.
	for _, name := range names {
		if _, err := root.Lstat(name); err == nil {
			if err := root.RemoveAll(name); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		source := d.path(head, name)
		info, err := os.Lstat(source)
		switch {
		case err != nil:
			continue
		case info.Mode().IsRegular():
			text, readErr := os.ReadFile(source)
			err = cmp.Or(readErr, root.MkdirAll(path.Dir(name), 0o777), root.WriteFile(name, text, info.Mode().Perm()))
		case info.Mode().Type() == fs.ModeSymlink:
			target, readErr := os.Readlink(source)
			err = cmp.Or(readErr, root.MkdirAll(path.Dir(name), 0o777), root.Symlink(target, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
