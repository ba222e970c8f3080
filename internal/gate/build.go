package gate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/gate/testbin"
	"github.com/loopbench/loopbench/internal/progress"
)

// A pkg is the package in one folder, on both sides. A side is nil if the package
// has no selected benchmark there.
type pkg struct {
	path       string // the import path, on head if it is there
	base, head *testbin.Package
	layouts    []layout
}

// A layout is both sides' test binaries, linked in the order that one seed gives.
type layout struct{ base, head *testbin.Binary }

// buildPackages finds the packages that have selected benchmarks, and links
// each once.
func (r *run) buildPackages(ctx context.Context) ([]*pkg, error) {
	packages, err := r.listPackages(ctx)
	if err != nil {
		return nil, err
	}
	meter := progress.Start(r.Progress, "building", len(packages))
	defer meter.Finish()
	for _, p := range packages {
		meter.Step(p.path)
		if err := r.addLayout(ctx, p); err != nil {
			return nil, err
		}
	}
	return packages, nil
}

// listPackages matches the two sides' packages by folder and not by import path, so
// that they still match after the module is renamed.
func (r *run) listPackages(ctx context.Context) ([]*pkg, error) {
	patterns := slices.Clone(r.Packages)
	for i, pattern := range patterns {
		if filepath.IsAbs(pattern) {
			patterns[i] = r.relativePattern(pattern)
		}
	}
	var packages []*pkg
	byDir := map[string]*pkg{}
	for _, pattern := range patterns {
		matched := false
		for _, tree := range []*testbin.Tree{r.head, r.base} {
			found, err := tree.List(ctx, pattern)
			if err != nil {
				return nil, err
			}
			matched = matched || len(found) > 0
			for _, f := range found {
				f.Funcs = slices.DeleteFunc(f.Funcs, func(name string) bool { return r.pattern.Within(name) == "" })
				if len(f.Funcs) == 0 {
					continue
				}
				dir := f.Dir
				if tree == r.head {
					dir = r.copy.Path(dir)
				}
				if byDir[dir] == nil {
					byDir[dir] = &pkg{path: f.ImportPath}
					packages = append(packages, byDir[dir])
				}
				if tree == r.head {
					byDir[dir].head = f
				} else {
					byDir[dir].base = f
				}
			}
		}
		if !matched {
			return nil, fmt.Errorf("no package matches %q: name Go packages as for go test, "+
				"such as ./..., and give any --tags that they need", pattern)
		}
	}
	return packages, nil
}

// relativePattern makes an absolute pattern relative to r.Dir. As it stands, it would
// name the working tree on both sides.
func (r *run) relativePattern(pattern string) string {
	dir, rest := pattern, ""
	for strings.Contains(dir, "...") {
		dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	rel, err := filepath.Rel(r.Dir, filepath.Join(dir, rest))
	if err != nil {
		return pattern
	}
	return "./" + filepath.ToSlash(rel)
}

// link makes a new layout. Its seed is random, so that an unlucky layout does not
// come back when the gate is run again.
func (r *run) link(ctx context.Context, p *pkg) (layout, error) {
	start := time.Now()
	defer func() { r.building += time.Since(start) }()
	seed := 1 + rand.Int32N(math.MaxInt32)
	var l layout
	side := func(p *testbin.Package, binary **testbin.Binary) func() error {
		return func() (err error) {
			if p != nil {
				*binary, err = p.Link(ctx, seed)
			}
			return err
		}
	}
	err := together(side(p.head, &l.head), side(p.base, &l.base))
	return l, err
}

func (r *run) addLayout(ctx context.Context, p *pkg) error {
	l, err := r.link(ctx, p)
	p.layouts = append(p.layouts, l)
	return err
}

// trimLayouts removes all layouts but one, so that the disk need not hold those of
// every package at once.
func (p *pkg) trimLayouts() {
	for _, l := range p.layouts[1:] {
		l.remove()
	}
	p.layouts = p.layouts[:1]
}

func (l layout) remove() {
	l.base.Remove()
	l.head.Remove()
}
