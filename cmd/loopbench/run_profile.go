package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/profiles"
	"github.com/loopbench/loopbench/internal/progress"
	"github.com/loopbench/loopbench/internal/suite"
	"github.com/loopbench/loopbench/internal/suite/render"
)

// The bounds on the length of a CPU profile, which has 100 samples a second.
const (
	runShortestProfile = 250 * time.Millisecond
	runLongestProfile  = 2 * time.Second
)

// profile stages the profiles and flame graphs of each form, and returns their
// names by benchmark.
func (o runOptions) profile(cmd *cobra.Command, measured []suite.Result, out *outdir.Dir) (map[string]*render.RunProfile, error) {
	length := min(runProfileBudget/time.Duration(len(suite.ToProfile(measured, 0))), runLongestProfile)
	if cmd.Flags().Changed("benchtime") {
		length, _ = time.ParseDuration(o.plan.Benchtime) // A number of ops gets the shortest.
	}
	length = max(length, runShortestProfile)
	cases := suite.ToProfile(measured, length/2)

	meter := progress.Start(cmd.ErrOrStderr(), "profiling", len(cases))
	defer meter.Finish()
	profiled := map[string]*render.RunProfile{}
	for _, c := range cases {
		meter.Step(c.Family.Name + "/" + c.SubName())
		cpu, alloc, err := c.Profile(cmd.Context(), length)
		if err != nil {
			return nil, err
		}
		stem := "run-profiles/" + c.Family.Name + "-" + c.Impl()
		p := &render.RunProfile{Benchmark: c.Name()}
		p.CPU, p.CPUFlame, err = stageRunProfile(out, stem+".cpu", cpu, profiles.View{Title: c.Name(), SampleType: profiles.CPU})
		if err != nil {
			return nil, err
		}
		p.Alloc, p.AllocFlame, err = stageRunProfile(out, stem+".alloc", alloc, profiles.View{Title: c.Name() + ", one op", SampleType: profiles.Bytes})
		if err != nil {
			return nil, err
		}
		profiled[c.Name()] = p
	}
	return profiled, nil
}

// stageRunProfile stages a profile and its flame graph, and returns their names.
// A profile with no samples has no flame graph.
func stageRunProfile(out *outdir.Dir, stem string, data []byte, view profiles.View) (raw, flame string, err error) {
	raw, flame = stem+".pprof", stem+".flame.html"
	if err := out.Write(raw, data); err != nil {
		return "", "", err
	}
	var page []byte
	parsed, err := profiles.Parse(data)
	if err == nil {
		page, err = profiles.Flame(parsed, view)
	}
	switch {
	case errors.Is(err, profiles.ErrNoSamples):
		return raw, "", nil
	case err != nil:
		return "", "", fmt.Errorf("cannot draw %s: %w", raw, err)
	}
	return raw, flame, out.Write(flame, page)
}
