package checkout

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Git LFS commits a short text, the pointer, in place of a large file. A working tree may
// hold either the pointer or the content, and fetching content can need credentials. So the
// copy is made with pointers, and each file then takes the form that it has in the working tree.

// withoutLFS are the options that make git check out pointers.
var withoutLFS = []string{"-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.required=false"}

// A gitFunc runs git on one working tree and its index.
type gitFunc func(args ...string) (string, error)

// matchLFS matches the LFS files of the repository or submodule at rel with the working tree's.
func (c *Copy) matchLFS(rel string, inCopy, inHead gitFunc) error {
	var names []string
	for _, git := range []gitFunc{inCopy, inHead} {
		listing, err := git("ls-files", "-z", "--", ":(attr:filter=lfs)")
		if err != nil {
			return err
		}
		names = append(names, splitNames(listing)...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	headHasPointers := slices.ContainsFunc(names, func(name string) bool {
		return readLFS(filepath.Join(c.repo.Root, rel, name)).isPointer()
	})
	for _, name := range names {
		was, now := readLFS(filepath.Join(c.Root, rel, name)), readLFS(filepath.Join(c.repo.Root, rel, name))
		fetch := func() bool {
			_, err := inCopy("checkout-index", "--force", "--", name)
			return err == nil && !readLFS(was.path).isPointer()
		}
		switch {
		case !was.exists && !now.isPointer(): // It was added, with its content.
			continue
		case was.exists && now.exists && was.hash() == now.hash(): // It did not change.
		case !now.isPointer() && (now.exists || !headHasPointers) && fetch():
			continue
		default:
			c.Unfetched = append(c.Unfetched, filepath.ToSlash(filepath.Join(rel, name)))
		}
		// Even if the file changed, head's is better than a pointer on one side and content
		// on the other, which would look like a change in speed.
		if was.exists && now.exists {
			if err := copyFile(was.path, now.path); err != nil {
				return err
			}
		}
	}
	return nil
}

// An lfsFile is a file that may be a pointer.
type lfsFile struct {
	path   string
	exists bool   // as a regular file
	oid    string // the hash that it points to, or "" if it is content
}

func readLFS(path string) lfsFile {
	const maxPointerSize = 1024
	info, err := os.Lstat(path)
	f := lfsFile{path: path, exists: err == nil && info.Mode().IsRegular()}
	if f.exists && info.Size() < maxPointerSize {
		if text, _ := os.ReadFile(path); strings.HasPrefix(string(text), "version https://git-lfs.") {
			_, rest, _ := strings.Cut(string(text), "\noid sha256:")
			oid, _, _ := strings.Cut(rest, "\n")
			f.oid = strings.TrimSpace(oid)
		}
	}
	return f
}

func (f lfsFile) isPointer() bool { return f.oid != "" }

// hash returns the SHA-256 of the content. A file that cannot be read matches no other.
func (f lfsFile) hash() string {
	if f.isPointer() {
		return f.oid
	}
	sum := sha256.New()
	if err := writeTo(sum, f.path); err != nil {
		return f.path
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func copyFile(to, from string) error {
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	return cmp.Or(writeTo(out, from), out.Close())
}

func writeTo(w io.Writer, path string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // It was only read.
	_, err = io.Copy(w, in)
	return err
}
