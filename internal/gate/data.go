package gate

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/loopbench/loopbench/internal/gate/benchcode"
)

// shareData gives the base head's test data, and marks the functions that read what changed.
// Files that git ignores are not copied, since they may be built from head's code.
func (r *run) shareData(ctx context.Context, functions []*function) error {
	candidates, err := r.repo.MayDiffer(ctx, r.result.Base.Commit)
	if err != nil {
		return err
	}
	changed, err := r.withoutSource(ctx, benchcode.DataChanges(r.repo.Root, r.copy.Root, candidates))
	if err != nil {
		return err
	}
	read := map[string]bool{}
	for _, f := range functions {
		dir, _ := filepath.Rel(r.repo.Root, r.folders(f.pkg)[head])
		for _, name := range changed {
			if f.isOn(head) && f.pkg.code[head].Reads(f.name, filepath.ToSlash(dir), name) {
				f.differs, read[name] = true, true
			}
		}
	}
	// A helper in another package may open any testdata folder.
	changed = slices.DeleteFunc(changed, func(name string) bool { return !read[name] && !benchcode.InTestdata(name) })
	if len(changed) > 0 {
		r.result.Notef("Both sides ran with head's version of %s.", someOf(changed))
	}
	return benchcode.CopyData(r.repo.Root, r.copy.Root, changed)
}

// withoutSource removes from names the files of packages that are in a testdata folder
// and are built all the same.
func (r *run) withoutSource(ctx context.Context, names []string) ([]string, error) {
	if !slices.ContainsFunc(names, benchcode.IsSource) {
		return names, nil
	}
	graphs, err := r.graphs(ctx, r.packages)
	built := map[string]bool{}
	for s, top := range [2]string{base: r.copy.Root, head: r.repo.Root} {
		for _, graph := range graphs[s] {
			for _, node := range graph {
				dir, _ := filepath.Rel(top, node.Dir)
				built[dir] = true
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return benchcode.IsSource(name) && built[filepath.Dir(name)]
	}), err
}
