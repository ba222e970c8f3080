package main

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/provenance"
	"github.com/loopbench/loopbench/internal/suite"
	"github.com/loopbench/loopbench/internal/suite/render"
)

// These keep a run with no flags well under 90 s on two cores.
const (
	runTimingBudget  = 56 * time.Second
	runProfileBudget = 10 * time.Second
)

const runPage = "run.html"

type runOptions struct {
	bench, sizes, corpus, out string
	plan                      suite.Plan
	asJSON                    bool
}

func newRunCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Measure naive against incremental loops at growing history sizes",
		Long: `Run the benchmark suite, and print each form's cost per turn by history size,
its fitted growth, and the speed-up. A separate pass then profiles each form.

A page, the samples in Go's benchmark format, the profiles and their flame graphs
are saved under --out. With no flags it aims to end within 90 seconds: unless
--count is given, the slowest benchmarks get fewer samples.

The families are Rebuild, Encode, TokenCount, Trim, Decode, Loop and CacheBreakEven.`,
		Example: `  loopbench run
  loopbench run --corpus transcript.json
  loopbench run --bench Encode/edit=append --sizes 64,1024 --count 10`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("run takes no arguments: give a transcript as --corpus %s, or a pattern as --bench", args[0])
			}
			if o.plan.Count < 1 || o.plan.Count > 1000 {
				return errors.New("--count must be from 1 to 1000")
			}
			if !cmd.Flags().Changed("count") {
				o.plan.Budget = runTimingBudget
			}
			return o.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.bench, "bench", ".", "run the benchmarks that match this `regexp`, as go test does")
	flags.IntVar(&o.plan.Count, "count", 6, "take `n` samples of each benchmark")
	flags.StringVar(&o.plan.Benchtime, "benchtime", "20ms", "length of a sample: a `duration`, or a number of ops such as 5x")
	flags.StringVar(&o.sizes, "sizes", "", "run every form at these `sizes`, whatever its cap (default 16,64,256,1024,4096, with caps)")
	flags.StringVar(&o.corpus, "corpus", "", "benchmark on the transcript in `file` (default: a generated one)")
	flags.BoolVar(&o.asJSON, "json", false, "print the result as JSON")
	addOutFlag(cmd, &o.out)
	return cmd
}

func (o runOptions) run(cmd *cobra.Command) error {
	sizes, err := suite.ParseSizes(o.sizes)
	if err != nil {
		return fmt.Errorf("--sizes: %w", err)
	}
	source, err := corpus.Load(o.corpus, cmd.InOrStdin())
	if err != nil {
		return err
	}
	cases, err := suite.Search(suite.Cases(source, sizes, o.bench), o.bench)
	if err != nil {
		return fmt.Errorf("--bench: %w", err)
	}
	warning, err := suite.Check(cases)
	if err != nil {
		return err
	}
	if warning != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), escape.Line(warning))
	}
	out, err := outdir.Open(o.out)
	if err != nil {
		return err
	}
	defer out.Close()

	measured, err := suite.Measure(cmd.Context(), cases, o.plan, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	profiled, err := o.profile(cmd, measured, out)
	if err != nil {
		return err
	}
	result := &render.Run{
		ResultsFile: "run.txt", JSONFile: "run.json",
		Corpus:    render.RunCorpus{Name: source.Name, Hash: source.Hash(), Note: suite.Note(cases)},
		GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		CPU: provenance.CPU(), Procs: runtime.GOMAXPROCS(0), Commit: provenance.Commit(cmd.Context()),
	}
	result.Summarize(runSamples(measured, profiled))
	asJSON, err := render.RunJSON(result)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := render.RunHTML(&page, result); err != nil {
		return err
	}
	for name, data := range map[string][]byte{
		result.ResultsFile: suite.Format(measured, source, result.Corpus.Note),
		result.JSONFile:    asJSON,
		runPage:            page.Bytes(),
	} {
		if err := out.Write(name, data); err != nil {
			return err
		}
	}
	if err := out.Commit(); err != nil {
		return err
	}
	if o.asJSON {
		_, err := cmd.OutOrStdout().Write(asJSON)
		return err
	}
	render.RunText(cmd.OutOrStdout(), result, out.Path)
	fmt.Fprintln(cmd.OutOrStdout(), "Page:", escape.Line(out.Path(runPage)))
	return nil
}

func runSamples(measured []suite.Result, profiled map[string]*render.RunProfile) []render.RunSamples {
	samples := make([]render.RunSamples, len(measured))
	for i, r := range measured {
		f := r.Family
		samples[i] = render.RunSamples{
			Family: render.RunFamily{Name: f.Name, About: f.About, SizeUnit: f.SizeUnit, Baseline: f.Baseline, Fast: f.Fast},
			Edit:   r.Variant(), Impl: r.Impl(), Benchmark: r.Name(), Size: r.Size, Turns: r.Turns, Profile: profiled[r.Name()],
		}
		samples[i].Ns, samples[i].Bytes, samples[i].Allocs = r.PerTurn()
	}
	return samples
}
