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
	"github.com/loopbench/loopbench/internal/verdict"
)

// A Failure is a benchmark that gave no result through a fault of its own.
type Failure struct {
	Name   string
	Reason string // completes a sentence that starts with Name: "fails", "panics"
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
	Cores   []int
	Timeout time.Duration
}

// Run returns a sample for each of r's runs, and the CPU time of the whole process,
// set-up included. The error is a [*Failure] if the benchmark is at fault.
func (b *Binary) Run(ctx context.Context, r Request) ([]verdict.Sample, time.Duration, error) {
	return b.run(ctx, r, nil)
}

func (b *Binary) run(
	ctx context.Context, r Request, env []string, flags ...string,
) ([]verdict.Sample, time.Duration, error) {
	var samples []verdict.Sample
	out := &output{onLine: func(line string) {
		if values, ok := parseResult(line); ok {
			samples = append(samples[max(len(samples)-r.Runs+1, 0):], verdict.Sample{N: r.N, Values: values})
		}
	}}
	if len(r.Cores) > 0 {
		env = append(env, "GOMAXPROCS=1")
	}
	limited, cancel := context.WithTimeoutCause(ctx, r.Timeout, errHung)
	defer cancel()
	// The skip keeps out "a/b" when "a" is wanted and both are benchmarks.
	name := benchfile.Exactly(r.Name)
	flags = append(flags, "-test.bench="+name, "-test.skip="+name+"/.*",
		fmt.Sprintf("-test.benchtime=%dx", r.N), "-test.count="+strconv.Itoa(r.Runs))
	cpu, err := b.exec(limited, out, r.Cores, env, flags...)
	if err != nil {
		return nil, 0, asFailure(err, r.Name, r.Timeout, out)
	}
	if len(samples) < r.Runs {
		return nil, 0, &Failure{Name: r.Name, Reason: "gives no result", Output: out.excerpt(), Absent: true}
	}
	return samples, cpu, nil
}

// A ProfileKind is a kind of file that a test binary can write.
type ProfileKind string

// The kinds of profile, named as their flags are.
const (
	CPUProfile    ProfileKind = "cpuprofile"
	MemoryProfile ProfileKind = "memprofile" // of every allocation
	Trace         ProfileKind = "trace"
)

// A Profile is the outcome of a profiled process.
type Profile struct {
	Data       []byte         // the file that it wrote
	Sample     verdict.Sample // of its last run
	ProcessCPU time.Duration
}

// Profile is [Binary.Run] with a profile.
func (b *Binary) Profile(ctx context.Context, r Request, kind ProfileKind) (Profile, error) {
	path := filepath.Join(filepath.Dir(b.path), string(kind))
	flags := []string{"-test." + string(kind) + "=" + path}
	var env []string
	switch kind {
	case CPUProfile:
		env = []string{profileVariable + "=1"}
	case MemoryProfile:
		flags = append(flags, "-test.memprofilerate=1")
	}
	samples, cpu, err := b.run(ctx, r, env, flags...)
	if err != nil {
		return Profile{}, err
	}
	data, err := os.ReadFile(path)
	return Profile{data, samples[len(samples)-1], cpu}, err
}

// exec runs the binary as go test would, in its package's folder.
func (b *Binary) exec(
	ctx context.Context, out *output, cores []int, env []string, flags ...string,
) (time.Duration, error) {
	t := b.pkg.tree
	defer out.flush()
	return t.scratch.Run(ctx, proc.Command{
		Args: slices.Concat([]string{b.path, "-test.run=^$", "-test.benchmem", "-test.paniconexit0"}, flags, t.Args),
		Dir:  b.pkg.Dir, Env: slices.Concat(t.env, env), Stdout: out, Stderr: out, Cores: cores,
	})
}

var errHung = errors.New("hung")

// asFailure turns the error of a process into a [*Failure], if the benchmark is at fault.
func asFailure(err error, name string, timeout time.Duration, out *output) error {
	f := &Failure{Name: name, Reason: "fails", Output: out.excerpt()}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, errHung):
		f.Reason = fmt.Sprintf("hangs (stopped after %s; see --timeout)", timeout.Round(100*time.Millisecond))
		f.Hung = true
	case !exited:
		return fmt.Errorf("cannot run %s: %w", name, err)
	case out.crashed:
		f.Reason = panics
	case exit.ExitCode() != 1:
		f.Reason = fmt.Sprintf("fails (%v)", exit)
	}
	return f
}
