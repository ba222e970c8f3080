// Package change compares two revisions that lie in folders, and says what the
// difference can affect. It builds nothing and runs nothing.
//
// [Compare] finds the files that differ. [Diff.Reaches] says whether they can matter to
// one test binary, through what it is built from (reach.go) or through what it may read
// as it runs (data.go). A wrong "no" lets a regression pass and a wrong "yes" only costs
// time, so in doubt the answer is yes. [Diff.Edits] finds the functions that differ, so
// that a slowdown can be blamed on one of them. [Diff.Inputs] finds the data that differs,
// so that both sides can run on head's.
package change

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The two revisions. They are the index of every two-element array in this package.
const base, head = 0, 1

// Trees are the revisions to compare.
type Trees struct {
	Base, Head string // their top folders, without symbolic links; they may be one
	// Ignored are the files and folders of Head that git ignores.
	Ignored []string
	// Changed are files that count as changed, whatever the trees hold.
	Changed []string
	// Flags are those that both are built and run with. They may name files.
	Flags []string
}

// A Diff is the difference between two trees. Its paths are relative to their top
// folders, with forward slashes. It is not safe for concurrent use.
type Diff struct {
	roots [2]string
	flags string
	// names holds each file that was edited, added or deleted, with all the names that it has.
	names map[string][]string
	files map[string]bool // all those names
	// strays are what git ignores and only head has. Most are the output of some tool.
	strays   map[string]bool
	prepared []string        // what git ignores and both have
	packages map[string]bool // the folders with Go files, outside testdata
	links    []link

	sameNodes map[nodePair]bool
	clues     map[string]*clues // by Go file
}

// A link is a symbolic link that stays within its tree.
type link struct{ path, target string }

// Compare reads both trees.
func Compare(t Trees) (*Diff, error) {
	d := &Diff{
		roots: [2]string{t.Base, t.Head}, flags: strings.Join(t.Flags, " "),
		names: map[string][]string{}, files: map[string]bool{}, strays: map[string]bool{},
		packages: map[string]bool{}, sameNodes: map[nodePair]bool{}, clues: map[string]*clues{},
	}
	for _, name := range t.Ignored {
		if _, err := os.Lstat(d.path(base, name)); err != nil {
			d.strays[name] = true
		} else {
			d.prepared = append(d.prepared, name)
		}
	}
	var found [2]map[string]bool
	for side := range found {
		var err error
		if found[side], err = d.list(side); err != nil {
			return nil, err
		}
	}
	for name := range found[base] {
		if !found[head][name] || !sameFile(d.path(base, name), d.path(head, name)) {
			d.add(name)
		}
	}
	for name := range found[head] {
		if !found[base][name] {
			d.add(name)
		}
	}
	for _, name := range t.Changed {
		d.add(name)
	}
	return d, nil
}

func (d *Diff) path(side int, name string) string {
	return filepath.Join(d.roots[side], filepath.FromSlash(name))
}

// name is the inverse of path. It reports false for a path outside the tree.
func (d *Diff) name(side int, path string) (string, bool) {
	rel, err := filepath.Rel(d.roots[side], path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// list returns the files of one side, and notes its packages and links.
func (d *Diff) list(side int) (map[string]bool, error) {
	files := map[string]bool{}
	return files, filepath.WalkDir(d.roots[side], func(path string, e fs.DirEntry, err error) error {
		name, _ := d.name(side, path)
		switch {
		case errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist):
			return nil // A benchmark could not read it either.
		case err != nil:
			return err
		case e.Name() == ".git" || d.strays[name] || path == d.roots[1-side] && name != ".":
			if e.IsDir() {
				return filepath.SkipDir
			}
		case e.Type().IsRegular():
			files[name] = true
			if isGo(name) && !InTestdata(name) {
				d.packages[filepath.ToSlash(filepath.Dir(name))] = true
			}
		case e.Type() == fs.ModeSymlink:
			files[name] = true
			if target, err := filepath.EvalSymlinks(path); err == nil {
				if target, inside := d.name(side, target); inside {
					d.links = append(d.links, link{name, target})
				}
			}
		}
		return nil
	})
}

// add records a changed file, with the other names that symbolic links give it. It repeats,
// since a link may lead to a folder with further links, but not for ever, since links can loop.
func (d *Diff) add(file string) {
	const maxDepth = 2
	names := []string{file}
	for range maxDepth {
		for _, name := range names {
			for _, l := range d.links {
				if rest, ok := below(l.target, name); ok {
					names = append(names, strings.TrimSuffix(l.path+"/"+rest, "/"))
				}
			}
		}
	}
	d.names[file] = names
	for _, name := range names {
		d.files[name] = true
	}
}

// below returns the rest of name, if that is dir or lies in it.
func below(dir, name string) (rest string, ok bool) {
	if dir == "." {
		return name, true
	}
	rest, ok = strings.CutPrefix(name, dir)
	return strings.TrimPrefix(rest, "/"), ok && (rest == "" || rest[0] == '/')
}

// sameFile reports whether two files hold the same bytes, or two links the same target.
// A file that cannot be read is the same as no other.
func sameFile(a, b string) bool {
	targetA, _ := os.Readlink(a)
	if targetB, _ := os.Readlink(b); targetA != "" || targetB != "" {
		return targetA == targetB
	}
	var files [2]*os.File
	for i, path := range []string{a, b} {
		var err error
		if files[i], err = os.Open(path); err != nil {
			return false
		}
		defer files[i].Close() //nolint:errcheck // It was only read.
	}
	var chunkA, chunkB [16 << 10]byte
	for {
		n, errA := io.ReadFull(files[0], chunkA[:])
		m, errB := io.ReadFull(files[1], chunkB[:])
		if same := bytes.Equal(chunkA[:n], chunkB[:m]); !same || errA != nil || errB != nil {
			return same && isEnd(errA) && isEnd(errB)
		}
	}
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
