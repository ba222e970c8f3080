package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/gate/testbin"
	"github.com/loopbench/loopbench/internal/progress"
	"github.com/loopbench/loopbench/internal/verdict"
)

// The default timeouts are only there to end a hang, so they are generous: a slow
// benchmark on a busy machine must be reported as slow, and not as hung.
const (
	// firstTimeout is for a benchmark that has not been seen to finish yet.
	firstTimeout = 5 * time.Minute
	// Any other gets minTimeout, plus timeoutFactor times the length of its dry run.
	minTimeout    = 30 * time.Second
	timeoutFactor = 30
)

// timeout returns the time limit of one process, given how long a dry run took. Zero
// means that none has finished.
func (r *run) timeout(dryRun time.Duration) time.Duration {
	if dryRun == 0 {
		return cmp.Or(r.Timeout, firstTimeout)
	}
	return cmp.Or(r.Timeout, minTimeout+timeoutFactor*dryRun)
}

// A function is one benchmark function, with its dry run on each side. On a side that
// lacks the function, the dry run is empty.
type function struct {
	pkg     *pkg
	name    string
	dryRuns [2]*testbin.DryRun
}

// id returns the ID of one of the function's benchmarks.
func (f *function) id(name string) verdict.ID {
	return verdict.ID{Benchmark: name, Package: f.pkg.path}
}

// discover gives each package this shard's benchmarks that both sides can run, and
// records the others in the result as new, missing or failed.
func (r *run) discover(ctx context.Context) error {
	functions, err := r.dryRun(ctx)
	if err != nil {
		return err
	}
	r.functions = functions
	var onBase, onHead, skipped, failedOnBase int
	for _, f := range functions {
		was, now := f.dryRuns[base], f.dryRuns[head]
		onBase += len(was.Names)
		onHead += len(now.Names) + len(now.Failures)
		failedOnBase += len(was.Failures)
		skipped += len(now.Skipped)
		r.result.Base.CPU = cmp.Or(r.result.Base.CPU, was.CPU)
		r.result.Head.CPU = cmp.Or(r.result.Head.CPU, now.CPU)
	}
	switch {
	case onBase+onHead == 0 && skipped > 0:
		return errors.New("every benchmark that matched skips itself: " +
			"give it what it needs, or choose others with --bench")
	case onBase+onHead == 0:
		return fmt.Errorf("no benchmark matched %q in %s: check --bench, the packages and --tags",
			r.Bench, strings.Join(r.Packages, " "))
	case onBase == 0 && failedOnBase > 0:
		r.result.Warnf("Nothing was compared, since no benchmark passes on the base. " +
			"Its copy has neither .git nor the files that git ignores.")
	case onBase == 0:
		r.result.Notef("The base has no benchmarks yet, of those selected, so there is nothing to compare with.")
	}
	if err := r.checkCorpus(functions); err != nil {
		return err
	}
	inShard := shardFilter(r.Shard, functions)
	for _, f := range functions {
		if err := r.classify(ctx, f, inShard); err != nil {
			return err
		}
	}
	r.packages = slices.DeleteFunc(r.packages, func(p *pkg) bool { return len(p.benchmarks) == 0 })
	if len(r.packages) == 0 && onBase > 0 && r.Shard != nil {
		r.result.Notef("Shard %v has no benchmark to compare.", r.Shard)
	}
	return nil
}

// dryRun runs every selected function for one iteration on each side that has it.
func (r *run) dryRun(ctx context.Context) ([]*function, error) {
	var functions []*function
	for _, p := range r.packages {
		for _, name := range union(p.funcs(head), p.funcs(base)) {
			functions = append(functions, &function{p, name, [2]*testbin.DryRun{{}, {}}})
		}
	}
	meter := progress.Start(r.Progress, "finding benchmarks", len(functions))
	defer meter.Finish()
	for _, f := range functions {
		meter.Step(f.name)
		err := bothSides(base, inTurn, func(s side) (err error) {
			timeout := r.timeout(0)
			if was := f.dryRuns[base]; len(was.Names) > 0 && len(was.Failures) == 0 {
				timeout = r.timeout(was.Elapsed)
			}
			if slices.Contains(f.pkg.funcs(s), f.name) {
				f.dryRuns[s], err = f.pkg.layouts[0][s].DryRun(ctx, f.name, r.pattern, timeout)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return functions, nil
}

// union returns the distinct values of a and then of b, without the empty string.
func union(a, b []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(slices.Concat(a, b), func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}

// checkCorpus checks that each benchmark has the same "corpus:" line on both sides,
// and records the lines in the result.
func (r *run) checkCorpus(functions []*function) error {
	var bases, heads []string
	for _, f := range functions {
		for _, name := range f.dryRuns[head].Names {
			was, now := f.dryRuns[base].Corpus[name], f.dryRuns[head].Corpus[name]
			if err := r.result.CheckConfig("corpus", was, now, r.IgnoreCorpus); err != nil {
				return err
			}
			bases, heads = union(bases, []string{was}), union(heads, []string{now})
		}
	}
	r.result.Base.Corpus, r.result.Head.Corpus = strings.Join(bases, "; "), strings.Join(heads, "; ")
	return nil
}

// classify adds the benchmarks of f that are to be measured to its package, and records
// the others.
func (r *run) classify(ctx context.Context, f *function, inShard func(verdict.ID) bool) error {
	was, now := f.dryRuns[base], f.dryRuns[head]
	for _, failure := range now.Failures {
		if inShard(f.id(failure.Name)) {
			r.addHeadFailure(f.id(failure.Name), failure, covers(was.Failures, failure.Name))
		}
	}
	for _, failure := range was.Failures {
		if inShard(f.id(failure.Name)) && !covers(now.Failures, failure.Name) {
			r.result.Warnf("%s %s on the base, so it was not compared.", failure.Name, failure.Reason)
		}
	}
	for _, name := range union(now.Names, was.Names) {
		onBase, onHead := slices.Contains(was.Names, name), slices.Contains(now.Names, name)
		switch {
		case !inShard(f.id(name)) || covers(now.Failures, name):
		case onBase && onHead && !covers(was.Failures, name):
			b := &benchmark{ID: f.id(name), function: f, timeout: r.timeout(max(was.Elapsed, now.Elapsed))}
			f.pkg.benchmarks = append(f.pkg.benchmarks, b)
		case onHead:
			r.result.New = append(r.result.New, f.id(name))
		default:
			if err := r.addMissing(ctx, f, f.id(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// covers reports whether failures has the named benchmark or one of its parents.
func covers(failures []*testbin.Failure, name string) bool {
	return slices.ContainsFunc(failures, func(f *testbin.Failure) bool { return testbin.Under(name, f.Name) })
}

func (r *run) addHeadFailure(id verdict.ID, f *testbin.Failure, onBaseToo bool) {
	summary := "on head it " + f.Reason
	if onBaseToo {
		summary += ", and it does not pass on the base either"
	}
	r.result.Add(verdict.Worse, verdict.Finding{ID: id, Kind: verdict.KindFailed, Summary: summary, Output: f.Output})
}

// addMissing records a benchmark that gave a result on the base and none on head.
func (r *run) addMissing(ctx context.Context, f *function, id verdict.ID) error {
	finding := verdict.Finding{ID: id, Kind: verdict.KindMissing, Summary: "is not on head"}
	switch was, now := f.dryRuns[base], f.dryRuns[head]; {
	case slices.ContainsFunc(now.Skipped, func(name string) bool { return testbin.Under(id.Benchmark, name) }):
		finding.Summary = "is skipped on head"
	case now.GaveUp:
		finding.Summary = "is not on head, or was not reached because too many before it failed"
	case len(now.Names) > 0 && id.Benchmark != f.name:
		// A name with a port or a date in it differs in every run. To tell that from a
		// removed benchmark, see whether the base itself has the name a second time.
		request := testbin.Request{Name: id.Benchmark, N: 1, Runs: 1, Timeout: r.timeout(was.Elapsed)}
		_, err := f.pkg.layouts[0][base].Run(ctx, request)
		failure, failed := errors.AsType[*testbin.Failure](err)
		if err != nil && !failed {
			return err
		}
		if failed && failure.Absent {
			r.result.Warnf("%s was not compared, since its name changes from run to run.", id.Benchmark)
			return nil
		}
	}
	r.result.Add(verdict.Worse, finding)
	return nil
}
