package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/gate/change"
	"github.com/loopbench/loopbench/internal/gate/testbin"
)

// skipUnchanged leaves out the packages that the change cannot reach, if the options ask for that.
func (r *run) skipUnchanged(ctx context.Context) error {
	if !r.Changed {
		return nil
	}
	diff, err := r.diff(ctx)
	if err != nil {
		return err
	}
	graphs, err := r.graphs(ctx, r.packages)
	if err != nil {
		return err
	}
	all := len(r.packages)
	r.packages = slices.DeleteFunc(r.packages, func(p *pkg) bool {
		if graphs.reaches(diff, p) {
			return false
		}
		r.unchanged, r.result.Unchanged = append(r.unchanged, p), append(r.result.Unchanged, p.path)
		return true
	})
	fmt.Fprintf(r.Progress, "packages with benchmarks that the change can reach: %d of %d\n", len(r.packages), all)
	return nil
}

// diff compares the base's copy, as it is now, with the working tree.
func (r *run) diff(ctx context.Context) (*change.Diff, error) {
	ignored, err := r.repo.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	flags := slices.Concat(strings.Fields(r.trees[head].Go.GOFLAGS), r.Args)
	return change.Compare(change.Trees{Base: r.copy.Root, Head: r.repo.Root, Ignored: ignored, Flags: flags})
}

// sideGraphs hold what each side builds its test binaries from.
type sideGraphs [2]map[*testbin.Package]testbin.Graph

func (r *run) graphs(ctx context.Context, packages []*pkg) (graphs sideGraphs, err error) {
	err = bothSides(head, atOnce, func(s side) (err error) {
		var present []*testbin.Package
		for _, p := range packages {
			if p.sides[s] != nil {
				present = append(present, p.sides[s])
			}
		}
		graphs[s], err = r.trees[s].Graphs(ctx, present)
		return err
	})
	return graphs, err
}

func (g sideGraphs) of(p *pkg) (onBase, onHead testbin.Graph) {
	return g[base][p.sides[base]], g[head][p.sides[head]]
}

func (g sideGraphs) reaches(diff *change.Diff, p *pkg) bool {
	onBase, onHead := g.of(p)
	return p.sides[head] == nil || diff.Reaches(p.sides[head].Dir, onBase, onHead)
}
