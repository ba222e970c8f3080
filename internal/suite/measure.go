package suite

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/loopbench/loopbench/internal/progress"
)

// A Plan says how long to measure.
type Plan struct {
	// Benchtime is the length of a sample, as "go test" takes it: "20ms" or "3x".
	Benchtime string
	// Count is the number of samples of each case.
	Count int
	// Budget, unless 0, is the time for all the samples. Where it is too short,
	// the slowest cases get fewer than Count, but at least one.
	Budget time.Duration
}

// A Result is the samples of one case.
type Result struct {
	Case
	Turns   int // in one op
	Samples []testing.BenchmarkResult

	took time.Duration // the latest sample, with its set-up
}

// PerTurn returns each sample's nanoseconds, bytes allocated and allocations, per turn.
func (r Result) PerTurn() (ns, bytes, allocs []float64) {
	for _, s := range r.Samples {
		turns := float64(s.N) * float64(r.Turns)
		ns = append(ns, s.Extra[perTurn])
		bytes = append(bytes, float64(s.MemBytes)/turns)
		allocs = append(allocs, float64(s.MemAllocs)/turns)
	}
	return ns, bytes, allocs
}

// Measure times the cases, and tells log how far it has come. It takes the
// samples in rounds, so that a busy moment does not fall on one case alone.
//
// It sets a flag of package testing while it runs, so calls must not overlap.
func Measure(ctx context.Context, cases []Case, plan Plan, log io.Writer) ([]Result, error) {
	testing.Init()
	benchtime := flag.Lookup("test.benchtime").Value
	defer benchtime.Set(benchtime.String()) //nolint:errcheck // The flag takes its own value back.
	if benchtime.Set(plan.Benchtime) != nil {
		return nil, fmt.Errorf("%q is not a benchtime: want a duration such as 100ms, or a number of ops such as 5x", plan.Benchtime)
	}

	results := make([]Result, len(cases))
	first := make([]*Result, len(cases))
	for i, c := range cases {
		results[i].Case, first[i] = c, &results[i]
	}
	start := time.Now()
	if err := sample(ctx, first, "timing", log); err != nil {
		return nil, err
	}
	counts := slices.Repeat([]int{plan.Count}, len(cases))
	if plan.Budget > 0 {
		counts = share(results, plan.Count, plan.Budget-time.Since(start))
	}
	var again []*Result
	for round := 1; round < plan.Count; round++ {
		for i := range results {
			if round < counts[i] {
				again = append(again, &results[i])
			}
		}
	}
	return results, sample(ctx, again, "repeating", log)
}

// share returns how many samples each result should end with, if the further
// ones must fit in left. The next always goes to the case that then has had
// least time.
func share(results []Result, most int, left time.Duration) []int {
	type claim struct {
		result int
		total  time.Duration
	}
	var claims []claim
	for i, r := range results {
		for n := 2; n <= most; n++ {
			claims = append(claims, claim{i, time.Duration(n) * r.took})
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.total, b.total) })
	counts := slices.Repeat([]int{1}, len(results))
	for _, c := range claims {
		if took := results[c.result].took; took <= left {
			left -= took
			counts[c.result]++
		}
	}
	return counts
}

// sample adds a sample to each result in turn.
func sample(ctx context.Context, results []*Result, stage string, log io.Writer) error {
	meter := progress.Start(log, stage, len(results))
	defer meter.Finish()
	for _, r := range results {
		meter.Step(r.Family.Name + "/" + r.SubName())
		start := time.Now()
		err := r.with(func(w workload) (err error) {
			r.Turns = w.turns
			r.Samples = append(r.Samples, testing.Benchmark(func(b *testing.B) { err = w.benchmark(ctx, b) }))
			return err
		})
		if err != nil {
			return err
		}
		r.took = time.Since(start)
	}
	return nil
}
