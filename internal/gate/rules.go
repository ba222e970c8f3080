package gate

import (
	"math"

	"github.com/loopbench/loopbench/internal/stats"
)

// A rule says what change in one unit counts.
type rule struct {
	kind      Kind
	threshold float64 // a fraction of the base
	least     float64 // in the unit
	higher    bool    // more is better
}

// rule returns the rule for a unit that the gate measures itself.
func (t Thresholds) rule(unit string) (r rule, ok bool) {
	switch unit {
	case UnitCPU:
		return rule{kind: KindTime, threshold: t.Time}, true
	case UnitWall:
		return rule{kind: KindTime, threshold: t.Wall}, true
	case UnitBytes:
		return rule{kind: KindBytes, threshold: t.Bytes, least: t.MinBytes}, true
	case UnitAllocs:
		return rule{kind: KindAllocs, threshold: t.Allocs, least: t.MinAllocs}, true
	}
	return rule{}, false
}

// Evidence is a shift from base to head, in which more is worse, and the bar
// that it has to reach. Noise in a time is in proportion to it, so times are
// compared by ratio. Counts can be zero, and are compared by difference.
type evidence struct {
	stats.Shift
	bar float64
	// fractions is the same shift as a [Comparison] gives it.
	fractions stats.Shift
}

// weigh compares two sides' samples by method, which is paired or [stats.Unpaired].
func (r rule) weigh(base, head []float64, method func(base, head []float64) stats.Shift) evidence {
	var e evidence
	// A change of exactly the threshold counts, whatever the rounding.
	const slack = 1 - 1e-9
	if logBase, logHead := logs(base), logs(head); r.kind == KindTime && logBase != nil && logHead != nil {
		e.Shift, e.bar = method(logBase, logHead).Map(math.Expm1), r.threshold*slack
		e.fractions = e.Shift
	} else {
		median, _, _ := stats.Median(base)
		e.Shift, e.bar = method(base, head), max(r.least, r.threshold*math.Abs(median), math.SmallestNonzeroFloat32)*slack
		e.fractions = e.Map(func(d float64) float64 { return fraction(d, median) })
	}
	if r.higher {
		e.Estimate, e.Low, e.High = -e.Estimate, -e.High, -e.Low
	}
	return e
}

func paired(base, head []float64) stats.Shift {
	diffs := make([]float64, len(base))
	for i := range diffs {
		diffs[i] = head[i] - base[i]
	}
	return stats.Paired(diffs)
}

// logs returns nil unless all the values have a logarithm.
func logs(values []float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		if v <= 0 {
			return nil
		}
		out[i] = math.Log(v)
	}
	return out
}

func fraction(change, of float64) float64 {
	if f := change / math.Abs(of); !math.IsNaN(f) && !math.IsInf(f, 0) {
		return f
	}
	return 0
}

// surelyFine says that the whole interval is under the bar.
func (e evidence) surelyFine() bool { return e.High < e.bar }

// suspicious is the screen's test. It is lax, since a suspect only costs time,
// and a regression that is no suspect is lost.
func (e evidence) suspicious() bool {
	return !e.surelyFine() && (e.Estimate > e.bar/2 && e.P < 0.4 || e.High >= 2*e.bar)
}

func (e evidence) improved() bool {
	return e.Estimate <= -e.bar && e.High < -e.bar/2 && e.P <= 0.01
}

// status is the last word on a comparison, given whether its p-value is small
// enough to convict.
func (e evidence) status(significant bool) Status {
	switch {
	case significant && e.Estimate >= e.bar:
		return Worse
	case e.High >= 2*e.bar && (e.Low <= 0 || e.Estimate >= e.bar):
		return Unclear
	case e.improved():
		return Better
	}
	return Same
}

// newComparison describes the samples of one unit, and the evidence that was
// judged.
func newComparison(unit string, base, head []float64, e evidence, status Status) Comparison {
	c := Comparison{
		Unit: unit, Base: summarize(base), Head: summarize(head), Status: status,
		Estimate: finite(e.fractions.Estimate), Low: finite(e.fractions.Low), High: finite(e.fractions.High), P: e.P,
	}
	c.Delta = fraction(c.Head.Median-c.Base.Median, c.Base.Median)
	c.FromZero = c.Base.Median == 0 && c.Head.Median != 0
	return c
}

// finite keeps a value within what JSON can hold.
func finite(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return max(-math.MaxFloat64, min(v, math.MaxFloat64))
}

func summarize(values []float64) Summary {
	median, low, high := stats.Median(values)
	return Summary{Median: finite(median), Low: finite(low), High: finite(high), N: len(values)}
}
