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
)

// Without --timeout, a benchmark that has never been seen to end gets
// firstLimit, and any other a multiple of what it took.
const (
	firstLimit  = 5 * time.Minute
	leastLimit  = 30 * time.Second
	limitFactor = 30
)

func (r *run) limit(took time.Duration) time.Duration {
	if took == 0 {
		return cmp.Or(r.Timeout, firstLimit)
	}
	return cmp.Or(r.Timeout, leastLimit+limitFactor*took)
}

// A function is one benchmark function, surveyed on both sides. A side that
// lacks it has an empty survey.
type function struct {
	pkg        *pkg
	name       string
	base, head *testbin.Survey
}

// discover returns this shard's benchmarks that both sides can run, and records
// what is to be said of the others.
func (r *run) discover(ctx context.Context, packages []*pkg) ([]*subject, error) {
	functions, err := r.survey(ctx, packages)
	if err != nil {
		return nil, err
	}
	var onBase, onHead, skipped, failedOnBase int
	for _, f := range functions {
		onBase += len(f.base.Names)
		onHead += len(f.head.Names) + len(f.head.Failures)
		failedOnBase += len(f.base.Failures)
		skipped += len(f.head.Skipped)
		r.result.Base.CPU = cmp.Or(r.result.Base.CPU, f.base.CPU)
		r.result.Head.CPU = cmp.Or(r.result.Head.CPU, f.head.CPU)
	}
	switch {
	case onBase+onHead == 0 && skipped > 0:
		return nil, errors.New("every benchmark that matched skips itself: give it what it needs, or choose others with --bench")
	case onBase+onHead == 0:
		return nil, fmt.Errorf("no benchmark matched %q in %s: check --bench, the packages and --tags", r.Bench, strings.Join(r.Packages, " "))
	case onBase == 0 && failedOnBase > 0:
		r.warn("Nothing was compared, since no benchmark passes on the base. Its copy has neither .git nor the files that git ignores.")
	case onBase == 0:
		r.note("The base has no benchmarks yet, of those selected, so there is nothing to compare with.")
	}
	if err := r.checkCorpus(functions); err != nil {
		return nil, err
	}
	mine := r.Shard.selector(functions)
	var subjects []*subject
	for _, f := range functions {
		found, err := r.sortOut(ctx, f, mine)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, found...)
	}
	if len(subjects) == 0 && onBase > 0 && r.Shard != nil {
		r.note("Shard %d/%d has no benchmark to compare.", r.Shard.Index, r.Shard.Count)
	}
	return subjects, nil
}

func (r *run) survey(ctx context.Context, packages []*pkg) ([]*function, error) {
	var functions []*function
	for _, p := range packages {
		for _, name := range union(funcs(p.head), funcs(p.base)) {
			functions = append(functions, &function{p, name, new(testbin.Survey), new(testbin.Survey)})
		}
	}
	meter := progress.Start(r.Progress, "finding benchmarks", len(functions))
	defer meter.Finish()
	for _, f := range functions {
		meter.Step(f.name)
		var err error
		if slices.Contains(funcs(f.pkg.base), f.name) {
			f.base, err = f.pkg.layouts[0].base.Survey(ctx, f.name, r.pattern, r.limit(0))
		}
		if slices.Contains(funcs(f.pkg.head), f.name) && err == nil {
			limit := r.limit(f.base.Elapsed)
			if len(f.base.Failures) > 0 || len(f.base.Names) == 0 {
				limit = r.limit(0)
			}
			f.head, err = f.pkg.layouts[0].head.Survey(ctx, f.name, r.pattern, limit)
		}
		if err != nil {
			return nil, err
		}
	}
	return functions, nil
}

func funcs(p *testbin.Package) []string {
	if p == nil {
		return nil
	}
	return p.Funcs
}

// union returns a, and then what only b has.
func union(a, b []string) []string { return withoutRepeats(slices.Concat(a, b)) }

func (r *run) checkCorpus(functions []*function) error {
	var bases, heads []string
	for _, f := range functions {
		for _, name := range f.head.Names {
			base, head := f.base.Corpus[name], f.head.Corpus[name]
			bases, heads = append(bases, base), append(heads, head)
			if base == head || base == "" || head == "" {
				continue
			}
			if !r.IgnoreCorpus {
				return differError("corpus", base, head)
			}
			r.result.Warnings = union(r.result.Warnings, []string{differWarning("corpus", base, head)})
		}
	}
	// The empty string comes first in each union, and is cut off.
	r.result.Base.Corpus = strings.Join(union([]string{""}, bases)[1:], "; ")
	r.result.Head.Corpus = strings.Join(union([]string{""}, heads)[1:], "; ")
	return nil
}

// sortOut returns the benchmarks of f that are to be measured.
func (r *run) sortOut(ctx context.Context, f *function, mine func(ID) bool) ([]*subject, error) {
	id := func(name string) ID { return ID{name, f.pkg.path} }
	for _, failure := range f.head.Failures {
		if mine(id(failure.Name)) {
			r.headFails(id(failure.Name), failure, explains(f.base.Failures, failure.Name))
		}
	}
	for _, failure := range f.base.Failures {
		if mine(id(failure.Name)) && !explains(f.head.Failures, failure.Name) {
			r.warn("%s %s on the base, so it was not compared.", failure.Name, failure.Reason)
		}
	}
	var subjects []*subject
	for _, name := range union(f.head.Names, f.base.Names) {
		onBase, onHead := slices.Contains(f.base.Names, name), slices.Contains(f.head.Names, name)
		switch {
		case !mine(id(name)) || explains(f.head.Failures, name):
		case onBase && onHead && !explains(f.base.Failures, name):
			subjects = append(subjects, &subject{
				ID: id(name), pkg: f.pkg, limit: r.limit(max(f.base.Elapsed, f.head.Elapsed)),
				baseCorpus: f.base.Corpus[name], headCorpus: f.head.Corpus[name],
				surveyed: pair{f.base.Samples[name], f.head.Samples[name]},
			})
		case onHead:
			r.result.New = append(r.result.New, id(name))
		default:
			if err := r.missing(ctx, f, id(name)); err != nil {
				return nil, err
			}
		}
	}
	return subjects, nil
}

// explains reports whether the benchmark, or one that it is part of, failed.
func explains(failures []*testbin.Failure, name string) bool {
	return slices.ContainsFunc(failures, func(f *testbin.Failure) bool { return testbin.Under(name, f.Name) })
}

func (r *run) headFails(id ID, f *testbin.Failure, onBaseToo bool) {
	summary := "on head it " + f.Reason
	if onBaseToo {
		summary += ", and it does not pass on the base either"
	}
	r.result.add(Worse, Finding{ID: id, Kind: KindFailed, Summary: summary, Output: f.Output})
}

// missing records a benchmark that gave a result on the base and none on head.
func (r *run) missing(ctx context.Context, f *function, id ID) error {
	finding := Finding{ID: id, Kind: KindMissing, Summary: "is not on head"}
	switch {
	case slices.ContainsFunc(f.head.Skipped, func(skipped string) bool { return testbin.Under(id.Benchmark, skipped) }):
		finding.Summary = "is skipped on head"
	case f.head.GaveUp:
		finding.Summary = "is not on head, or was not reached for the failures before it"
	case len(f.head.Names) > 0 && id.Benchmark != f.name:
		// A name with a port or a date in it is missing from every other run.
		_, err := f.pkg.layouts[0].base.Run(ctx, testbin.Request{Name: id.Benchmark, N: 1, Runs: 1, Limit: r.limit(f.base.Elapsed)})
		failure, failed := errors.AsType[*testbin.Failure](err)
		if err != nil && !failed {
			return err
		}
		if failed && failure.Absent {
			r.warn("%s was not compared, since its name changes from run to run.", id.Benchmark)
			return nil
		}
	}
	r.result.add(Worse, finding)
	return nil
}
