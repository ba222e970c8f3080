package gate

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/loopbench/loopbench/internal/gate/testbin"
)

// record puts the subjects' comparisons and samples into the result.
func (r *run) record(subjects []*subject) {
	base, head := newSampleFile(r.result.Base), newSampleFile(r.result.Head)
	for _, s := range subjects {
		if s.wall == nil {
			continue
		}
		b := Benchmark{ID: s.ID}
		base.begin(s.Package, s.baseCorpus)
		head.begin(s.Package, s.headCorpus)
		for _, l := range s.lanes() {
			units := s.unitsOf(l)
			for _, unit := range units {
				if c, ok := l.comparison(unit); ok {
					c.HigherIsBetter = unit == "MB/s"
					b.Units = append(b.Units, c)
				}
			}
			for _, p := range l.pairs {
				base.add(s.Benchmark, p.base, units)
				head.add(s.Benchmark, p.head, units)
			}
		}
		slices.SortStableFunc(b.Units, func(a, b Comparison) int { return unitOrder(a.Unit) - unitOrder(b.Unit) })
		r.result.addBenchmark(b, func(unit string) Kind {
			rule, _ := r.Thresholds.rule(unit)
			return rule.kind
		})
	}
	r.result.Base.Samples, r.result.Head.Samples = base.Bytes(), head.Bytes()
}

func unitOrder(unit string) int {
	return -slices.Index([]string{UnitAllocs, UnitBytes, UnitWall, UnitCPU}, unit)
}

// unitsOf returns the units that are taken from l. A benchmark's own metrics
// come from the wall lane, since sharing a core doubles any that are times.
func (s *subject) unitsOf(l *lane) []string {
	var units []string
	for _, c := range l.checks {
		units = append(units, c.unit)
	}
	if l == s.wall {
		for _, v := range l.pairs[0].head.Values {
			if unitOrder(v.Unit) > 0 {
				units = append(units, v.Unit)
			}
		}
	}
	return units
}

// A sampleFile is one side's samples in Go's benchmark format.
type sampleFile struct {
	bytes.Buffer
	pkg, corpus string
}

func newSampleFile(side Side) *sampleFile {
	f := new(sampleFile)
	fmt.Fprintf(f, "goos: %s\ngoarch: %s\n", side.OS, side.Arch)
	if side.CPU != "" {
		fmt.Fprintf(f, "cpu: %s\n", side.CPU)
	}
	return f
}

func (f *sampleFile) begin(pkg, corpus string) {
	if pkg != f.pkg {
		fmt.Fprintf(f, "pkg: %s\n", pkg)
	}
	if corpus != f.corpus {
		fmt.Fprintf(f, "corpus: %s\n", corpus)
	}
	f.pkg, f.corpus = pkg, corpus
}

// add gives both lanes' samples the name that go test prints on this machine,
// so that benchstat shows them as one benchmark.
func (f *sampleFile) add(name string, s testbin.Sample, units []string) {
	var line []byte
	for _, unit := range units {
		if v, ok := s.Get(unit); ok {
			line = fmt.Appendf(line, "\t%s %s", strconv.FormatFloat(v, 'f', -1, 64), unit)
		}
	}
	if procs := runtime.GOMAXPROCS(0); procs > 1 {
		name += "-" + strconv.Itoa(procs)
	}
	if line != nil {
		fmt.Fprintf(f, "%s\t%d%s\n", name, s.N, line)
	}
}
