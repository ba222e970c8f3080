package verdict

import (
	"math"
	"slices"
)

// A Table is the comparisons of one package in one unit, as benchstat groups them.
// It has at least one row.
type Table []Row

// A Row is one benchmark's comparison in a [Table].
type Row struct {
	ID
	Comparison
}

// Tables groups the comparisons that keep accepts, by package and then by unit.
func (r *Result) Tables(keep func(Comparison) bool) []Table {
	var rows Table
	for _, b := range r.Benchmarks {
		for _, c := range b.Units {
			if keep(c) {
				rows = append(rows, Row{b.ID, c})
			}
		}
	}
	var tables []Table
	for _, inPackage := range groupBy(rows, func(row Row) string { return row.Package }) {
		tables = append(tables, groupBy(inPackage, func(row Row) string { return row.Unit })...)
	}
	return tables
}

// Geomean returns the geometric mean of each side's medians, and the change between
// the two as a fraction. It reports false if there is only one row, or if a median
// is not positive.
func (t Table) Geomean() (base, head, delta float64, ok bool) {
	for _, row := range t {
		base += math.Log(row.Base.Median) / float64(len(t))
		head += math.Log(row.Head.Median) / float64(len(t))
	}
	base, head = math.Exp(base), math.Exp(head)
	return base, head, head/base - 1, len(t) > 1 && base > 0 && head > 0
}

// GroupFindings gathers the findings of each [Finding.ReportedID]. Growth comes first,
// since a change of exponent explains the slowdowns that come with it.
func GroupFindings(findings []Finding) [][]Finding {
	growth := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Kind != KindGrowth })
	others := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Kind == KindGrowth })
	return groupBy(append(growth, others...), Finding.ReportedID)
}

// groupBy splits list by key. The groups are in order of first appearance.
func groupBy[List ~[]T, T any, K comparable](list List, key func(T) K) []List {
	var groups []List
	index := map[K]int{}
	for _, item := range list {
		i, ok := index[key(item)]
		if !ok {
			i, groups = len(groups), append(groups, nil)
			index[key(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
