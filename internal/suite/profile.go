package suite

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"time"

	"github.com/google/pprof/profile"

	"github.com/loopbench/loopbench/internal/progress"
)

// The bounds on the length of a CPU profile, which has 100 samples a second.
const (
	shortestProfile = 250 * time.Millisecond
	longestProfile  = 2 * time.Second
)

// addProfiles profiles one case of each form that was measured.
func addProfiles(ctx context.Context, measured []measurement, plan Plan, log io.Writer) error {
	length, _ := time.ParseDuration(plan.Benchtime) // A number of ops gets the shortest.
	if plan.ProfileBudget > 0 {
		forms := len(toProfile(measured, 0))
		length = min(plan.ProfileBudget/time.Duration(forms), longestProfile)
	}
	length = max(length, shortestProfile)
	chosen := toProfile(measured, length/2)

	meter := progress.Start(log, "profiling", len(chosen))
	defer meter.Finish()
	for _, m := range chosen {
		meter.Step(m.label())
		cpu, alloc, err := m.takeProfiles(ctx, length)
		if err != nil {
			return err
		}
		stem := "run-profiles/" + m.Family.Name + "-" + m.Impl()
		m.profile = &Profile{
			Benchmark: m.Name(),
			CPU:       stem + ".cpu.pprof", CPUFlame: flameName(stem+".cpu", cpu), CPUData: cpu,
			Alloc: stem + ".alloc.pprof", AllocFlame: flameName(stem+".alloc", alloc), AllocData: alloc,
		}
	}
	return nil
}

// flameName returns the file name of a profile's flame graph, or "" if it is empty.
func flameName(stem string, data []byte) string {
	if p, err := profile.ParseData(data); err == nil && len(p.Sample) == 0 {
		return ""
	}
	return stem + ".flame.html"
}

// toProfile picks one case of each form: under the form's first edit, the largest
// whose op took no longer than maxOp, or else the smallest.
func toProfile(measured []measurement, maxOp time.Duration) (chosen []*measurement) {
	for i, m := range measured {
		sameForm := func(c *measurement) bool { return c.Family == m.Family && c.Impl() == m.Impl() }
		at := slices.IndexFunc(chosen, sameForm)
		quick := time.Duration(m.samples[0].NsPerOp()) <= maxOp
		switch {
		case at < 0:
			chosen = append(chosen, &measured[i])
		case quick && m.variant.name == chosen[at].variant.name && m.Size > chosen[at].Size:
			chosen[at] = &measured[i]
		}
	}
	return chosen
}

// takeProfiles returns a CPU profile of whole ops that take at least length, and
// a profile of every allocation in one more op. Set-up is in neither. Both are in
// pprof's format, and cover the whole process, which should be otherwise idle.
func (c Case) takeProfiles(ctx context.Context, length time.Duration) (cpu, alloc []byte, err error) {
	err = c.withWorkload(func(w workload) (err error) {
		out := &output{Writer: io.Discard}
		op := func() error { return w.op(ctx, out) }
		// A new goroutine keeps the command's own frames out of the op's stacks.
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
	runtime.GC() // Collect the set-up's garbage now, so that the op is not charged for it.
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
	runtime.GC() // The profile is as of the latest garbage collection.
	var data bytes.Buffer
	if err := pprof.Lookup("allocs").WriteTo(&data, 0); err != nil {
		return nil, err
	}
	p, err := profile.Parse(&data)
	if err != nil {
		return nil, err
	}
	// Keep alloc_objects and alloc_space. A change in the two inuse types would
	// also count older garbage that was freed meanwhile.
	const allocTypes = 2
	p.SampleType = p.SampleType[:allocTypes]
	for _, s := range p.Sample {
		s.Value = s.Value[:allocTypes]
	}
	p.FilterSamplesByName(nil, profilerFunction, nil, nil)
	return p, nil
}

// profilerFunction matches the functions whose allocations come from the profiling
// itself. The runtime records one allocation after each change of rate, even to 0.
var profilerFunction = regexp.MustCompile(`^runtime/pprof\.|\.allocationsSoFar$`)
