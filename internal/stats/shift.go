// Package stats holds the statistics that the commands share: [Median] and [Percentile]
// for one set of samples, [Paired] and [Unpaired] for the shift between two, [Holm] for
// many tests at once, and [Line] and [FitPowerLaw] for trends. Every function takes plain
// numbers, and knows nothing of benchmarks or units.
//
// Timings have long tails, so the estimates and tests use ranks. One sample that
// was interrupted moves them no more than one that was a little slow.
package stats

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Confidence is the level of every interval.
const Confidence = 0.95

// A Shift is an estimate with its interval, and the two-sided p-value of there
// being no shift. If the samples are too few for an interval, Low and High are
// the extremes that they allow.
type Shift struct {
	Estimate, Low, High, P float64
}

// Map returns the shift on another scale. f must be increasing.
func (s Shift) Map(f func(float64) float64) Shift {
	return Shift{f(s.Estimate), f(s.Low), f(s.High), s.P}
}

// Paired returns the Hodges-Lehmann estimate of the centre of the differences
// within pairs, with the exact signed-rank interval and test. There must be at
// least one difference, and the time taken is cubic in their number.
func Paired(diffs []float64) Shift {
	var means []float64
	ranks := make([]int, len(diffs))
	for i, a := range diffs {
		ranks[i] = i + 1
		for _, b := range diffs[i:] {
			means = append(means, (a+b)/2)
		}
	}
	// The interval drops as many means from each end as the signed-rank
	// distribution has values in its tail.
	trim, tail := -1, 0.0
	for _, chance := range rankSums(ranks) {
		if tail += chance; tail > (1-Confidence)/2 {
			break
		}
		trim++
	}
	return shiftOf(means, trim, signedRankP(diffs))
}

// signedRankP returns the exact two-sided p-value of the Wilcoxon signed-rank test.
// It leaves zeros out, and gives ties their mean rank.
func signedRankP(diffs []float64) float64 {
	diffs = slices.DeleteFunc(slices.Clone(diffs), func(d float64) bool { return d == 0 })
	slices.SortFunc(diffs, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	var ranks []int // doubled, so that a mean rank is whole
	var up, down int
	for i, j := 0, 0; i < len(diffs); i = j {
		for j < len(diffs) && math.Abs(diffs[j]) == math.Abs(diffs[i]) {
			j++
		}
		for _, d := range diffs[i:j] {
			rank := i + j + 1
			ranks = append(ranks, rank)
			if d > 0 {
				up += rank
			} else {
				down += rank
			}
		}
	}
	tail := 0.0
	for _, chance := range rankSums(ranks)[:min(up, down)+1] {
		tail += chance
	}
	return min(1, 2*tail)
}

// rankSums returns the probability of each sum of ranks, if each rank is included
// with probability one half. That is the null distribution of the test.
func rankSums(ranks []int) []float64 {
	chances := []float64{1}
	for _, rank := range ranks {
		next := make([]float64, len(chances)+rank)
		for sum, chance := range chances {
			next[sum] += chance / 2
			next[sum+rank] += chance / 2
		}
		chances = next
	}
	return chances
}

// maxUnpaired is the most samples of each side that [Unpaired] takes differences of,
// since their number is the product of the two.
const maxUnpaired = 500

// Unpaired returns the Hodges-Lehmann estimate of how far head lies above base,
// with benchstat's Mann-Whitney test. Neither may be empty.
func Unpaired(base, head []float64) Shift {
	a, b := sample(base), sample(head)
	var diffs []float64
	xs, ys := thin(a.Values), thin(b.Values)
	for _, x := range xs {
		for _, y := range ys {
			diffs = append(diffs, y-x)
		}
	}
	n, m := float64(len(xs)), float64(len(ys))
	// The interval uses the normal approximation to the Mann-Whitney statistic.
	z := math.Sqrt2 * math.Erfinv(Confidence)
	trim := int(n*m/2-z*math.Sqrt(n*m*(n+m+1)/12)+0.5) - 1
	return shiftOf(diffs, trim, benchmath.AssumeNothing.Compare(a, b).P)
}

// Decidable reports whether [Unpaired] can reach a p-value of alpha with n and
// m samples.
func Decidable(n, m int, alpha float64) bool {
	// The smallest p-value is 2 over the number of ways to interleave the two sides.
	orders := 1.0
	for i := 1; i <= min(n, m) && orders < 2/alpha; i++ {
		orders *= float64(max(n, m)+i) / float64(i)
	}
	return orders >= 2/alpha
}

// thin returns at most maxUnpaired evenly spaced quantiles of sorted values.
func thin(values []float64) []float64 {
	kept := make([]float64, min(len(values), maxUnpaired))
	for i := range kept {
		kept[i] = values[(2*i+1)*len(values)/(2*len(kept))]
	}
	return kept
}

// shiftOf returns the median of values, and their range without the lowest and
// highest trim values.
func shiftOf(values []float64, trim int, p float64) Shift {
	slices.Sort(values)
	last := len(values) - 1
	trim = max(trim, 0)
	return Shift{(values[last/2] + values[(last+1)/2]) / 2, values[trim], values[last-trim], p}
}

// Holm reports which of the p-values are significant, such that the probability
// of any false positive is at most alpha. It is the Holm-Bonferroni method.
func Holm(ps []float64, alpha float64) []bool {
	sorted := slices.Sorted(slices.Values(ps))
	limit := -1.0
	for i, p := range sorted {
		if p > alpha/float64(len(ps)-i) {
			break
		}
		limit = p
	}
	significant := make([]bool, len(ps))
	for i, p := range ps {
		significant[i] = p <= limit
	}
	return significant
}
