package suite

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/pprof/profile"
)

// ToProfile returns one case of each form among results: under the form's first
// edit, the largest that was seen to do an op within the given time.
func ToProfile(results []Result, within time.Duration) []Case {
	var cases []Case
	for _, r := range results {
		at := slices.IndexFunc(cases, func(c Case) bool { return c.Family == r.Family && c.Impl() == r.Impl() })
		switch {
		case at < 0:
			cases = append(cases, r.Case)
		case cases[at].Variant() == r.Variant() && r.Size > cases[at].Size && time.Duration(r.Samples[0].NsPerOp()) <= within:
			cases[at] = r.Case
		}
	}
	return cases
}

// Profile returns a CPU profile of whole ops that take at least length, and a
// profile of every allocation in one more op. Set-up is in neither. Both are in
// pprof's format, and cover the whole process, which should be otherwise idle.
func (c Case) Profile(ctx context.Context, length time.Duration) (cpu, alloc []byte, err error) {
	err = c.with(func(w workload) (err error) {
		out := &output{Writer: io.Discard}
		op := func() error { return w.op(ctx, out) }
		// On a goroutine of its own, the op's stacks start here and not in the command.
		var profiling sync.WaitGroup
		profiling.Go(func() {
			if cpu, err = profileCPU(op, length); err == nil {
				alloc, err = profileAllocations(op)
			}
		})
		profiling.Wait()
		return err
	})
	return cpu, alloc, err
}

func profileCPU(op func() error, length time.Duration) ([]byte, error) {
	runtime.GC() // The garbage of the set-up is not the op's to collect.
	var data bytes.Buffer
	err := pprof.StartCPUProfile(&data)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); err == nil && time.Since(start) < length; {
		err = op()
	}
	pprof.StopCPUProfile()
	return data.Bytes(), err
}

// profileAllocations subtracts the profile before op from the one after, since
// the runtime's counts run from the start of the process.
func profileAllocations(op func() error) ([]byte, error) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 0 // Record nothing, and scale nothing.
	before, err := allocationsSoFar()
	if err != nil {
		return nil, err
	}
	runtime.MemProfileRate = 1
	err = op()
	runtime.MemProfileRate = 0
	if err != nil {
		return nil, err
	}
	after, err := allocationsSoFar()
	if err != nil {
		return nil, err
	}
	before.Scale(-1)
	change, err := profile.Merge([]*profile.Profile{after, before})
	if err != nil {
		return nil, err
	}
	change.Period = 1
	var data bytes.Buffer
	err = change.Write(&data)
	return data.Bytes(), err
}

func allocationsSoFar() (*profile.Profile, error) {
	runtime.GC() // The profile is as of the latest collection.
	var data bytes.Buffer
	if err := pprof.Lookup("allocs").WriteTo(&data, 0); err != nil {
		return nil, err
	}
	p, err := profile.Parse(&data)
	if err != nil {
		return nil, err
	}
	// The change in what is in use would count the freeing of older garbage.
	const allocTypes = 2
	p.SampleType = p.SampleType[:allocTypes]
	for _, s := range p.Sample {
		s.Value = s.Value[:allocTypes]
	}
	p.Sample = slices.DeleteFunc(p.Sample, isProfilers)
	return p, nil
}

// isProfilers reports whether s was allocated by the profiling itself. The
// runtime records one allocation after each change of rate, even to 0.
func isProfilers(s *profile.Sample) bool {
	for _, location := range s.Location {
		for _, line := range location.Line {
			if name := line.Function.Name; strings.HasPrefix(name, "runtime/pprof.") || strings.HasSuffix(name, ".allocationsSoFar") {
				return true
			}
		}
	}
	return false
}
