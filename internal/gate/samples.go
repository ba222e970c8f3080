package gate

import (
	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/verdict"
)

// record puts the comparisons and samples of the measured benchmarks into the result.
func (r *run) record(benchmarks []*benchmark) {
	var base, head benchfile.Writer
	for _, b := range benchmarks {
		if b.series == nil {
			continue
		}
		r.result.AddMeasured(b.ID, b.series)
		// Both series have the same name, so that benchstat shows them as one benchmark.
		name := benchfile.WithProcs(b.Benchmark)
		baseConfig := configOf(r.result.Base, b.Package, b.baseCorpus)
		headConfig := configOf(r.result.Head, b.Package, b.headCorpus)
		for _, s := range b.series {
			units := s.Units()
			for _, p := range s.Pairs {
				base.Add(baseConfig, name, p.Base.N, valuesIn(units, p.Base))
				head.Add(headConfig, name, p.Head.N, valuesIn(units, p.Head))
			}
		}
	}
	r.result.Base.Samples, r.result.Head.Samples = base.Bytes(), head.Bytes()
}

func configOf(side verdict.Side, pkg, corpus string) benchfile.Config {
	return benchfile.Config{"goos": side.OS, "goarch": side.Arch, "cpu": side.CPU, "pkg": pkg, "corpus": corpus}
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
