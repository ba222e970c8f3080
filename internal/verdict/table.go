package verdict

import (
	"cmp"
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

// Geomean returns the geometric mean of each side's [Figures], with no interval. It
// reports false if there is only one row, or if a value is not positive.
func (t Table) Geomean(m Method) (Figures, bool) {
	var base, head float64
	for _, row := range t {
		f := row.Figures(m)
		base += math.Log(f.Base) / float64(len(t))
		head += math.Log(f.Head) / float64(len(t))
	}
	base, head = math.Exp(base), math.Exp(head)
	mean := Figures{Unit: t[0].Unit, Base: base, Head: head, Change: fraction(head-base, base)}
	return mean, len(t) > 1 && base > 0 && head > 0
}

// Changed reports whether c deserves a reader's attention: it was judged anything but
// the same, or it clearly moved by as much as noisy wall time must. The latter is for a
// unit that is not judged, and for a count whose change is large only as a fraction.
func (r *Result) Changed(c Comparison) bool {
	if c.Unit == unitThroughput && c.Status == Unjudged {
		return false // It only repeats wall time.
	}
	f := c.Figures(r.Method)
	large := f.FromZero() || f.Change != 0 && math.Abs(f.Change) >= r.Thresholds.Wall
	return c.Status == Worse || c.Status == Better || c.Status == Unclear || c.Significant() && large
}

// Omitted returns the benchmarks of head that were not compared, apart from the new ones.
func (r *Result) Omitted() []Omission {
	isNew := map[ID]bool{}
	for _, id := range r.New {
		isNew[id] = true
	}
	return slices.DeleteFunc(slices.Clone(r.NotCompared), func(o Omission) bool { return isNew[o.ID] })
}

// Costliest returns up to n benchmarks that took longest to measure, the longest first,
// and the seconds that all benchmarks took.
func (r *Result) Costliest(n int) (costliest []Benchmark, total float64) {
	for _, b := range r.Benchmarks {
		if b.Seconds > 0 {
			costliest, total = append(costliest, b), total+b.Seconds
		}
	}
	slices.SortStableFunc(costliest, func(a, b Benchmark) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return costliest[:min(n, len(costliest))], total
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
