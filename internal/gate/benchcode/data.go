package benchcode

import (
	"bytes"
	"cmp"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// DataChanges returns the files that differ between two revisions' top folders, and are
// not part of the program. It only looks at candidates, which may be files or folders.
// All names are relative to the top, with forward slashes.
func DataChanges(from, to string, candidates []string) []string {
	var names []string
	for _, candidate := range candidates {
		for _, top := range []string{from, to} {
			// What cannot be read is left out, as no benchmark can read it either.
			_ = filepath.WalkDir(filepath.Join(top, candidate), func(file string, e fs.DirEntry, err error) error {
				if err == nil && !e.IsDir() {
					name, _ := filepath.Rel(top, file)
					names = append(names, filepath.ToSlash(name))
				}
				return nil
			})
		}
	}
	slices.Sort(names)
	embeds := embedPatterns{}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return IsSource(name) && !InTestdata(name) || sameFile(filepath.Join(from, name), filepath.Join(to, name)) ||
			embeds.match(from, name) || embeds.match(to, name)
	})
}

// IsSource reports whether a file is of a kind that the go command builds from.
func IsSource(name string) bool {
	const (
		extensions = ".go .c .cc .cpp .cxx .m .h .hh .hpp .hxx .f .F .for .f90 .s .S .sx .swig .swigcxx .syso .pgo"
		files      = "go.mod go.sum go.work go.work.sum modules.txt .git"
	)
	return slices.Contains(strings.Fields(extensions), path.Ext(name)) ||
		slices.Contains(strings.Fields(files), path.Base(name))
}

// sameFile reports whether two files have the same bytes, or are links with the same target.
func sameFile(a, b string) bool {
	targetA, _ := os.Readlink(a)
	if targetB, _ := os.Readlink(b); targetA != "" && targetA == targetB {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil || infoA.Size() != infoB.Size() || !infoA.Mode().IsRegular() {
		return false
	}
	textA, errA := os.ReadFile(a)
	textB, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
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

// CopyData makes the named files in the folder to what they are in the folder from, which
// may mean removing them. It writes nothing outside to, even through a symbolic link.
func CopyData(from, to string, names []string) error {
	root, err := os.OpenRoot(to)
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
		source := filepath.Join(from, name)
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
