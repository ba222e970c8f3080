package gate

import (
	"maps"
	"slices"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/verdict"
)

// record puts the comparisons and samples of the measured benchmarks into the result.
func (r *run) record() {
	var baseFile, headFile benchfile.Writer
	declared := map[string]bool{}
	for _, b := range r.benchmarks() {
		if b.series == nil {
			continue
		}
		r.result.AddMeasured(b.ID, b.series, b.took)
		// With these lines, compare judges the same metrics in the two files.
		for _, unit := range slices.Sorted(maps.Keys(b.settings.Metrics)) {
			if !declared[unit] {
				declared[unit] = true
				baseFile.Declare(unit, b.settings.Metrics[unit].HigherIsBetter)
				headFile.Declare(unit, b.settings.Metrics[unit].HigherIsBetter)
			}
		}
		// Both series have the same name, so that benchstat shows them as one benchmark.
		name := benchfile.WithProcs(b.Benchmark)
		baseConfig := configOf(r.result.Base, b.Package, b.dryRuns[base].Corpus[b.Benchmark])
		headConfig := configOf(r.result.Head, b.Package, b.dryRuns[head].Corpus[b.Benchmark])
		for _, s := range b.series {
			for _, p := range s.Pairs {
				baseFile.Add(baseConfig, name, p.Base.N, valuesIn(s.Units(), p.Base))
				headFile.Add(headConfig, name, p.Head.N, valuesIn(s.Units(), p.Head))
			}
		}
	}
	r.result.Base.Samples, r.result.Head.Samples = baseFile.Bytes(), headFile.Bytes()
}

func configOf(s verdict.Side, pkg, corpus string) benchfile.Config {
	return benchfile.Config{"goos": s.OS, "goarch": s.Arch, "cpu": s.CPU, "pkg": pkg, "corpus": corpus}
}

func valuesIn(units []string, s verdict.Sample) []benchfile.Value {
	var values []benchfile.Value
	for _, unit := range units {
		if amount, ok := s.Get(unit); ok {
			values = append(values, benchfile.Value{Amount: amount, Unit: unit})
		}
	}
	return values
}
