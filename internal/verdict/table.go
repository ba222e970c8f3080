package verdict

import (
	"math"
	"slices"
)

// A Table is the comparisons of one package in one unit, as benchstat groups them.
type Table struct {
	Package, Unit string
	Rows          []Row
}

// A Row is one benchmark's comparison in a [Table].
type Row struct {
	Benchmark string
	Comparison
}

// Tables groups the comparisons that keep accepts. Packages, and the units within
// each, are in order of first appearance.
func (r *Result) Tables(keep func(Comparison) bool) []Table {
	var packages []string
	byPackage := map[string][]Table{}
	for _, b := range r.Benchmarks {
		for _, c := range b.Units {
			if !keep(c) {
				continue
			}
			tables := byPackage[b.Package]
			if tables == nil {
				packages = append(packages, b.Package)
			}
			i := slices.IndexFunc(tables, func(t Table) bool { return t.Unit == c.Unit })
			if i < 0 {
				i, tables = len(tables), append(tables, Table{Package: b.Package, Unit: c.Unit})
			}
			tables[i].Rows = append(tables[i].Rows, Row{b.Benchmark, c})
			byPackage[b.Package] = tables
		}
	}
	var all []Table
	for _, pkg := range packages {
		all = append(all, byPackage[pkg]...)
	}
	return all
}

// Geomean returns the geometric mean of each side's medians, and the change between
// the two as a fraction. It reports false if there is only one row, or if a median
// is not positive.
func (t Table) Geomean() (base, head, delta float64, ok bool) {
	for _, row := range t.Rows {
		base += math.Log(row.Base.Median) / float64(len(t.Rows))
		head += math.Log(row.Head.Median) / float64(len(t.Rows))
	}
	base, head = math.Exp(base), math.Exp(head)
	return base, head, head/base - 1, len(t.Rows) > 1 && base > 0 && head > 0
}
