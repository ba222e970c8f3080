package testbin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/loopbench/loopbench/internal/benchfile"

	"github.com/loopbench/loopbench/internal/gate/proc"
)

// A Failure is a benchmark that gave no result through a fault of its own.
type Failure struct {
	Name   string
	Reason string // a predicate: "fails", "panics"
	Output string
	Hung   bool
	Absent bool // it was skipped, or is not there
}

const panics = "panics"

func (f *Failure) Error() string { return f.Name + " " + f.Reason }

// A Request asks for one process that runs one benchmark.
type Request struct {
	Name string
	N    int // iterations
	Runs int // in this one process
	// Cores, if not empty, is the one core to run on, with GOMAXPROCS=1.
	Cores []int
	Limit time.Duration
}

// A Sample is one run of a benchmark.
type Sample struct {
	N      int
	Values []Value
	// ProcessCPU is that of the whole process, set-up and other runs included.
	ProcessCPU time.Duration
}

// Get returns the sample's value in unit.
func (s Sample) Get(unit string) (float64, bool) {
	if i := slices.IndexFunc(s.Values, func(v Value) bool { return v.Unit == unit }); i >= 0 {
		return s.Values[i].Amount, true
	}
	return 0, false
}

// Run returns a sample for each of r's runs. The error is a [*Failure] if the
// benchmark is to blame.
func (b *Binary) Run(ctx context.Context, r Request) ([]Sample, error) {
	return b.run(ctx, r, nil)
}

func (b *Binary) run(ctx context.Context, r Request, env []string, flags ...string) ([]Sample, error) {
	var samples []Sample
	out := &output{onLine: func(line string) {
		if values, ok := parseResult(line); ok {
			samples = append(samples[max(len(samples)-r.Runs+1, 0):], Sample{N: r.N, Values: values})
		}
	}}
	if len(r.Cores) > 0 {
		env = append(env, "GOMAXPROCS=1")
	}
	limited, cancel := context.WithTimeoutCause(ctx, r.Limit, errHung)
	defer cancel()
	// The skip keeps out "a/b" when "a" is wanted and both are benchmarks.
	cpu, err := b.exec(limited, out, r.Cores, env, append(flags, "-test.bench="+benchfile.Exactly(r.Name), "-test.skip="+benchfile.Exactly(r.Name)+"/.*",
		fmt.Sprintf("-test.benchtime=%dx", r.N), "-test.count="+strconv.Itoa(r.Runs))...)
	if err != nil {
		return nil, blame(err, r.Name, r.Limit, out)
	}
	if len(samples) < r.Runs {
		return nil, &Failure{Name: r.Name, Reason: "gives no result", Output: out.excerpt(), Absent: true}
	}
	for i := range samples {
		samples[i].ProcessCPU = cpu
	}
	return samples, nil
}

// A ProfileKind is a kind of file that a test binary can write.
type ProfileKind string

// The kinds of profile, named as their flags are.
const (
	CPUProfile    ProfileKind = "cpuprofile"
	MemoryProfile ProfileKind = "memprofile" // of every allocation
	Trace         ProfileKind = "trace"
)

// Profile is [Binary.Run] with a profile. It returns the last sample.
func (b *Binary) Profile(ctx context.Context, r Request, kind ProfileKind) (Sample, []byte, error) {
	path := filepath.Join(filepath.Dir(b.path), string(kind))
	flags := []string{"-test." + string(kind) + "=" + path}
	var env []string
	switch kind {
	case CPUProfile:
		env = []string{profileVariable + "=1"}
	case MemoryProfile:
		flags = append(flags, "-test.memprofilerate=1")
	}
	samples, err := b.run(ctx, r, env, flags...)
	if err != nil {
		return Sample{}, nil, err
	}
	data, err := os.ReadFile(path)
	return samples[len(samples)-1], data, err
}

// exec runs the binary as go test would, in its package's folder.
func (b *Binary) exec(ctx context.Context, out *output, cores []int, env []string, flags ...string) (time.Duration, error) {
	t := b.pkg.tree
	defer out.flush()
	return t.scratch.Run(ctx, proc.Command{
		Args: slices.Concat([]string{b.path, "-test.run=^$", "-test.benchmem", "-test.paniconexit0"}, flags, t.Args),
		Dir:  b.pkg.Dir, Env: slices.Concat(t.env, env), Stdout: out, Stderr: out, Cores: cores,
	})
}

var errHung = errors.New("hung")

// blame turns the error of a process into a [*Failure], if it is one.
func blame(err error, name string, limit time.Duration, out *output) error {
	f := &Failure{Name: name, Reason: "fails", Output: out.excerpt()}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, errHung):
		f.Reason, f.Hung = fmt.Sprintf("hangs (stopped after %s; see --timeout)", limit.Round(100*time.Millisecond)), true
	case !exited:
		return fmt.Errorf("cannot run %s: %w", name, err)
	case out.crashed:
		f.Reason = panics
	case exit.ExitCode() != 1:
		f.Reason = fmt.Sprintf("fails (%v)", exit)
	}
	return f
}
