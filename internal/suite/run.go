package suite

import (
	"context"
	"io"
	"runtime"
	"time"

	"github.com/loopbench/loopbench/internal/provenance"
)

// The budgets that keep a run of all the default cases well under 90 s on two cores.
const (
	DefaultTimingBudget  = 56 * time.Second
	DefaultProfileBudget = 10 * time.Second
)

// A Plan says how long to measure.
type Plan struct {
	// Benchtime is the length of a sample, as "go test" takes it: "20ms" or "3x".
	Benchtime string
	// Count is the number of samples of each case.
	Count int
	// TimingBudget, unless 0, is the time for all the samples. If it is too
	// short, the slowest cases get fewer than Count, but at least one.
	TimingBudget time.Duration
	// ProfileBudget, unless 0, is the time that the CPU profiles share. If it is
	// 0, each takes Benchtime.
	ProfileBudget time.Duration
}

// Run times one or more cases from one call of [Cases], then profiles each form,
// and reports its progress to log.
//
// It sets a flag of package testing and profiles the whole process, so calls
// must not overlap.
func Run(ctx context.Context, cases []Case, plan Plan, log io.Writer) (*Result, error) {
	measured, err := measure(ctx, cases, plan, log)
	if err != nil {
		return nil, err
	}
	if err := addProfiles(ctx, measured, plan, log); err != nil {
		return nil, err
	}
	source := cases[0].corpus
	r := &Result{
		Version: resultVersion, ResultsFile: "run.txt", JSONFile: "run.json",
		Corpus:    CorpusInfo{Name: source.Name, Hash: source.Hash(), Note: Note(cases)},
		GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		CPU: provenance.CPU(), Procs: runtime.GOMAXPROCS(0), Commit: provenance.Commit(ctx),
	}
	r.summarize(measured)
	r.Samples = format(measured, r.CPU, r.Corpus)
	return r, nil
}
