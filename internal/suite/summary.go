package suite

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/stats"
	"github.com/loopbench/loopbench/internal/view"
)

// noisySpread is the [Point.Spread] above which a figure should not be quoted.
const noisySpread = 0.25

// summarize fills in r's families, finding and warnings. The measurements are in
// the order of [Cases]: by family, then edit, then form, then rising size.
func (r *Result) summarize(measured []measurement) {
	var few, noisy int
	for _, m := range measured {
		family := group(&r.Families, FamilyResult{Family: *m.Family}, func(f FamilyResult) string { return f.Name })
		edit := group(&family.Edits, Edit{Name: m.variant.name}, func(e Edit) string { return e.Name })
		curve := group(&edit.Curves, Curve{Impl: m.Impl()}, func(c Curve) string { return c.Impl })
		point := m.point()
		curve.Points = append(curve.Points, point)
		curve.Exponent = exponent(curve.Points)
		edit.SpeedUps = speedUps(edit.curve(family.Baseline), edit.curve(family.Fast))
		if m.profile != nil {
			curve.Profile = m.profile
		}
		if point.Samples < stats.MinMedianSamples {
			few++
		}
		if point.Spread() > noisySpread {
			noisy++
		}
	}
	r.Finding = finding(r.Families, len(measured))
	if few > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"%d of %d benchmarks have too few samples for a 95%% interval; --count %d gives each enough.",
			few, len(measured), stats.MinMedianSamples))
	}
	if noisy > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"%d of %d benchmarks vary by more than %.0f%%; try a quieter machine or a longer --benchtime.",
			noisy, len(measured), 100*noisySpread))
	}
}

// group returns the last item of list, after appending item if that has another name.
func group[T any](list *[]T, item T, name func(T) string) *T {
	if n := len(*list); n == 0 || name((*list)[n-1]) != name(item) {
		*list = append(*list, item)
	}
	return &(*list)[len(*list)-1]
}

func (m measurement) point() Point {
	var ns, bytes, allocs []float64
	for _, s := range m.samples {
		turns := float64(s.N) * float64(m.turns)
		ns = append(ns, s.Extra[perTurn])
		bytes = append(bytes, float64(s.MemBytes)/turns)
		allocs = append(allocs, float64(s.MemAllocs)/turns)
	}
	p := Point{Benchmark: m.Name(), Size: m.Size, Turns: m.turns, Samples: len(ns)}
	p.Median, p.Low, p.High = stats.Median(ns)
	p.Confidence = stats.MedianConfidence(ns)
	p.BytesPerTurn, _, _ = stats.Median(bytes)
	p.AllocsPerTurn, _, _ = stats.Median(allocs)
	if lost, ok := m.samples[0].Extra[lostPerOp]; ok {
		p.LostTokens = new(int(lost))
	}
	return p
}

func exponent(points []Point) *float64 {
	var sizes, costs []float64
	for _, p := range points {
		sizes, costs = append(sizes, float64(p.Size)), append(costs, p.Median)
	}
	if k, ok := stats.FitPowerLaw(sizes, costs); ok {
		return &k
	}
	return nil
}

func speedUps(baseline, fast Curve) (all []SpeedUp) {
	for _, slow := range baseline.Points {
		// A coarse clock can read 0 for a short sample.
		if quick := fast.At(slow.Size); quick != nil && quick.Median > 0 && slow.Median > 0 {
			all = append(all, SpeedUp{slow.Size, slow.Median / quick.Median})
		}
	}
	return all
}

func (e Edit) curve(impl string) Curve {
	return find(e.Curves, func(c Curve) bool { return c.Impl == impl })
}

func (f FamilyResult) rerender() Edit {
	return find(f.Edits, func(e Edit) bool { return e.Name == editRerender })
}

// finding quotes the speed-ups at the largest size that the families share. A
// speed-up for appends is the best case, so the one for rerender goes beside it.
func finding(families []FamilyResult, benchmarks int) string {
	quoted := familiesToQuote(families)
	if len(quoted) == 0 {
		return fmt.Sprintf("No speed-up can be given: the benchmarks that ran (%d) "+
			"do not include both a baseline and its fast form.", benchmarks)
	}
	size := math.MaxInt
	for _, f := range quoted {
		size = min(size, f.sizeToQuote())
	}
	var clauses []string
	for _, f := range quoted {
		edit := f.Edits[0]
		factor := edit.SpeedUpAt(size)
		if factor == 0 {
			continue
		}
		clause := fmt.Sprintf("%s %s runs %s as fast as %s", f.Name, f.Fast, view.Factor(factor), f.Baseline)
		switch rerendered := f.rerender().SpeedUpAt(size); {
		case edit.Name == editAppend && rerendered > 0:
			clause += fmt.Sprintf(" (%s with rerender)", view.Factor(rerendered))
		case edit.Name == editAppend:
			clause += " (rerender not measured)"
		case edit.Name != "":
			clause += " (" + edit.Label() + ")"
		}
		clauses = append(clauses, clause)
	}
	if n := len(clauses); n > 1 {
		clauses[n-1] = "and " + clauses[n-1]
	}
	return fmt.Sprintf("At %d %s, %s.", size, quoted[0].SizeUnit, strings.Join(clauses, ", "))
}

// familiesToQuote returns the families that have a speed-up for appends, or else
// the first family that has one under its first edit.
func familiesToQuote(families []FamilyResult) []FamilyResult {
	var appending, others []FamilyResult
	for _, f := range families {
		switch first := f.Edits[0]; {
		case len(first.SpeedUps) == 0:
		case first.Name == editAppend:
			appending = append(appending, f)
		default:
			others = append(others, f)
		}
	}
	if len(appending) > 0 {
		return appending
	}
	return others[:min(1, len(others))]
}

// sizeToQuote returns the largest size with a speed-up under the first edit. It
// prefers a size that also has one under rerender.
func (f FamilyResult) sizeToQuote() int {
	all := f.Edits[0].SpeedUps
	for _, s := range slices.Backward(all) {
		if f.rerender().SpeedUpAt(s.Size) > 0 {
			return s.Size
		}
	}
	return all[len(all)-1].Size
}
