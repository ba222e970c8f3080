package gate

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/benchfile"

	"github.com/loopbench/loopbench/internal/gate/checkout"
	"github.com/loopbench/loopbench/internal/gate/proc"
	"github.com/loopbench/loopbench/internal/gate/testbin"
)

// Options say what [Run] compares.
type Options struct {
	Policy
	Dir      string   // a folder in the repository, which Packages are relative to
	Base     string   // a ref; "" for the default branch
	Packages []string // patterns
	Bench    string   // as for go test
	Tags     string
	Args     []string // for the test binaries
	Shard    *Shard
	// Timeout is how long one run of a benchmark may take. Zero derives it from
	// what the benchmark takes on the base.
	Timeout time.Duration
	// WallOnly does without the CPU lane.
	WallOnly bool
	Progress io.Writer
}

// A run is the state of one [Run].
type run struct {
	Options
	pattern benchfile.Pattern
	result  *Result

	repo       *checkout.Repo
	copy       *checkout.Copy
	base, head *testbin.Tree
	cores      []int // nil without the CPU lane
	building   time.Duration
}

// Run compares the working tree's benchmarks with those of its merge base with
// o.Base. An error means that there is no verdict.
func Run(ctx context.Context, o Options) (*Result, error) {
	r := &run{Options: o, result: &Result{Shard: o.Shard}}
	err := o.Thresholds.check()
	if err == nil {
		if r.pattern, err = benchfile.ParsePattern(o.Bench); err != nil {
			err = fmt.Errorf("--bench: %w", err)
		}
	}
	if err == nil {
		r.Dir, err = realPath(o.Dir)
	}
	if err != nil {
		return nil, err
	}
	scratch, err := proc.NewScratch(r.Dir)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()

	start := time.Now()
	if err := r.openSides(ctx, scratch); err != nil {
		return nil, err
	}
	r.chooseMethod(ctx)
	packages, err := r.buildPackages(ctx)
	if err != nil {
		return nil, err
	}
	r.building = time.Since(start)
	subjects, err := r.discover(ctx, packages)
	if err == nil {
		err = r.measure(ctx, subjects)
	}
	if err != nil {
		return nil, err
	}
	r.record(subjects)
	r.result.conclude(o.Policy)
	if err := r.nameCulprits(ctx, subjects); err != nil {
		return nil, err
	}
	r.result.BuildSeconds = r.building.Seconds()
	r.result.MeasureSeconds = (time.Since(start) - r.building).Seconds()
	return r.result, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (r *run) openSides(ctx context.Context, scratch *proc.Scratch) (err error) {
	if r.repo, err = checkout.Open(ctx, scratch, r.Dir); err != nil {
		return err
	}
	name, commit, err := r.repo.Base(ctx, r.Base)
	if err != nil {
		return err
	}
	fmt.Fprintf(r.Progress, "comparing the working tree with %.12s, its merge base with %q\n", commit, name)
	config := testbin.Config{Name: "head", Dir: r.Dir, Tags: r.Tags, Args: r.Args}
	if r.head, err = testbin.Open(ctx, scratch, config); err != nil {
		return err
	}
	// The folder keeps its name, which some tests look for.
	if r.copy, err = r.repo.Export(ctx, commit, scratch.Path("base", filepath.Base(r.repo.Root)), r.head.Go.GOWORK); err != nil {
		return err
	}
	config.Name, config.Dir, config.Env = "base", r.copy.Path(r.Dir), []string{"GOWORK=" + r.copy.Work}
	if r.base, err = testbin.Open(ctx, scratch, config); err != nil {
		return err
	}
	result := r.result
	result.Warnings = append(result.Warnings, r.copy.Warnings...)
	result.Base = Side{Name: name, Commit: commit, Go: r.base.Go.GOVERSION, OS: runtime.GOOS, Arch: runtime.GOARCH}
	result.Head = Side{Name: "working tree", Commit: r.repo.Head, Dirty: r.repo.Dirty(ctx), Go: r.head.Go.GOVERSION, OS: runtime.GOOS, Arch: runtime.GOARCH}
	if commit == r.repo.Head && !result.Head.Dirty {
		r.note("The working tree is the same as the base, so there is no change to judge. To compare with something else, name it with --base.")
	}
	if result.Base.Go != result.Head.Go {
		r.note("The base is built with %s and the head with %s.", result.Base.Go, result.Head.Go)
	}
	if !r.base.HasLayouts() || !r.head.HasLayouts() {
		r.warn("Before Go 1.23 the gate cannot vary the link order, so an unlucky order can look like a regression.")
	}
	return nil
}

// chooseMethod sets up the CPU lane, or says why there is none.
func (r *run) chooseMethod(ctx context.Context) {
	why := "--wall-only was given"
	if !r.WallOnly {
		cores, err := proc.Cores()
		if err == nil {
			err = r.head.AddCPUClock(ctx)
		}
		if err == nil {
			err = r.base.AddCPUClock(ctx)
		}
		if err == nil {
			r.cores, r.result.Method = cores, MethodCPUAndWall
			return
		}
		r.head.RemoveCPUClock()
		why = strings.TrimSpace(err.Error())
	}
	r.result.Method = MethodWall
	r.warn("Only wall time was compared, since %s. A slowdown under %.3g%% passes.", why, 100*r.Thresholds.Wall)
}

func (r *run) warn(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}

func (r *run) note(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}
