// Package proc runs the gate's child processes, and keeps their files in one
// temporary folder. However the gate ends, even by SIGKILL, neither stays behind.
package proc

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	scratchPrefix = "loopbench-gate-"
	lockName      = "lock"
	// heldName is made once the lock is held, so that a sweep cannot take a
	// folder in the moment between its making and its locking.
	heldName = "held"
)

// A Scratch is a temporary folder and the processes that work in it. It is safe
// for concurrent use.
type Scratch struct {
	dir     string
	lock    *flock.Flock
	janitor *janitor
}

// NewScratch makes a folder, and clears those of runs that died. One key gets
// the same path each time that it is free, because Go's build cache only knows
// a package again in the same place.
func NewScratch(key string) (*Scratch, error) {
	// GOTMPDIR is set where programs may not run from the usual folder.
	parent, err := filepath.Abs(cmp.Or(os.Getenv("GOTMPDIR"), os.TempDir()))
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	s := new(Scratch)
	for slot := 0; err == nil; slot++ {
		s.dir = filepath.Join(parent, fmt.Sprintf("%s%08x-%d", scratchPrefix, crc32.ChecksumIEEE([]byte(key)), slot))
		if err = os.Mkdir(s.dir, 0o700); !errors.Is(err, fs.ErrExist) {
			break
		}
		err = nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w; set TMPDIR to one with room", err)
	}
	s.lock = flock.New(s.Path(lockName))
	s.janitor = startJanitor(s.dir)
	if err = s.lock.Lock(); err == nil {
		err = os.WriteFile(s.Path(heldName), nil, 0o600)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot use the temporary folder: %w; set TMPDIR to one with room", err)
	}
	sweep(parent)
	return s, nil
}

// Path returns a path inside the folder.
func (s *Scratch) Path(elem ...string) string {
	return filepath.Join(s.dir, filepath.Join(elem...))
}

// Close removes the folder. What cannot be removed is left to the next run.
func (s *Scratch) Close() {
	release(s.dir, s.lock)
	s.janitor.dismiss()
}

// sweep removes the folders in parent whose owners have died.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // Tidying is not worth failing for.
	for _, e := range entries {
		dir := filepath.Join(parent, e.Name())
		if !e.IsDir() || !strings.HasPrefix(e.Name(), scratchPrefix) {
			continue
		}
		if _, err := os.Lstat(filepath.Join(dir, heldName)); err != nil {
			continue
		}
		lock := flock.New(filepath.Join(dir, lockName))
		if free, _ := lock.TryLock(); free {
			release(dir, lock)
		}
	}
}

// release removes dir. The lock goes last, so that a run which dies in here
// leaves a folder that can still be swept, and is closed first for Windows.
func release(dir string, lock *flock.Flock) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.Name() != lockName && e.Name() != heldName {
			forceRemove(filepath.Join(dir, e.Name()))
		}
	}
	_ = os.Remove(filepath.Join(dir, heldName))
	_ = lock.Close()
	_ = os.RemoveAll(dir)
}

// forceRemove is os.RemoveAll for trees with read-only folders.
func forceRemove(path string) {
	if os.RemoveAll(path) == nil {
		return
	}
	_ = filepath.WalkDir(path, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(path)
}
