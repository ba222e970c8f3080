package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/stats"

	"golang.org/x/perf/benchmath"
)

// RunSamples are the measurements of one benchmark, all per turn.
type RunSamples struct {
	Family            RunFamily // without its Edits
	Edit, Impl        string
	Benchmark         string
	Size, Turns       int
	Ns, Bytes, Allocs []float64
	Profile           *RunProfile // nil unless this benchmark was profiled
}

const (
	runConfidence = 0.95
	// runEnough is the fewest samples that give an interval with that confidence.
	runEnough = 6
	// runNoisy is the half-width of an interval, as a share of its median, past
	// which a figure should not be quoted.
	runNoisy = 0.25

	runAppend   = "append"
	runRerender = "rerender"
)

// Summarize fills in r's version, families, finding and warnings. The benchmarks
// of a form must come together and by rising size, and likewise the forms of an
// edit and the edits of a family.
func (r *Run) Summarize(benchmarks []RunSamples) {
	r.Version = RunVersion
	var few, noisy int
	for _, b := range benchmarks {
		family := runLast(&r.Families, b.Family, func(f RunFamily) string { return f.Name })
		edit := runLast(&family.Edits, RunEdit{Name: b.Edit}, func(e RunEdit) string { return e.Name })
		form := runLast(&edit.Forms, RunForm{Name: b.Impl}, func(f RunForm) string { return f.Name })
		point := b.point()
		form.Points = append(form.Points, point)
		form.Exponent = runExponent(form.Points)
		edit.SpeedUps = runSpeedUps(edit.form(family.Baseline), edit.form(family.Fast))
		if b.Profile != nil {
			form.Profile = b.Profile
		}
		if point.Samples < runEnough {
			few++
		}
		if point.spread() > runNoisy {
			noisy++
		}
	}
	r.Finding = runFinding(r.Families, len(benchmarks))
	if few > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d of %d benchmarks have too few samples for a 95%% interval; --count %d gives each enough.", few, len(benchmarks), runEnough))
	}
	if noisy > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d of %d benchmarks vary by more than %.0f%%; try a quieter machine or a longer --benchtime.", noisy, len(benchmarks), 100*runNoisy))
	}
}

// runLast returns the last item of list, after adding item if that has another name.
func runLast[T any](list *[]T, item T, name func(T) string) *T {
	if n := len(*list); n == 0 || name((*list)[n-1]) != name(item) {
		*list = append(*list, item)
	}
	return &(*list)[len(*list)-1]
}

func (b RunSamples) point() RunPoint {
	summary := func(values []float64) benchmath.Summary {
		return benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds), runConfidence)
	}
	ns := summary(b.Ns)
	if len(b.Ns) < runEnough {
		// The range misses the median only if every sample fell on one side of it.
		ns.Lo, ns.Hi, ns.Confidence = slices.Min(b.Ns), slices.Max(b.Ns), 1-math.Ldexp(2, -len(b.Ns))
	}
	return RunPoint{
		Benchmark: b.Benchmark, Size: b.Size, Turns: b.Turns, Samples: len(b.Ns),
		Median: ns.Center, Low: ns.Lo, High: ns.Hi, Confidence: ns.Confidence,
		BytesPerTurn: summary(b.Bytes).Center, AllocsPerTurn: summary(b.Allocs).Center,
	}
}

// spread returns how far the interval reaches from the median, as a share of it.
func (p RunPoint) spread() float64 {
	if p.Median == 0 {
		return 0
	}
	return max(p.High-p.Median, p.Median-p.Low) / p.Median
}

func runExponent(points []RunPoint) *float64 {
	var sizes, costs []float64
	for _, p := range points {
		sizes, costs = append(sizes, float64(p.Size)), append(costs, p.Median)
	}
	growth, ok := stats.FitPowerLaw(sizes, costs)
	if !ok {
		return nil
	}
	return &growth.Exponent
}

func runSpeedUps(baseline, fast RunForm) (ups []RunSpeedUp) {
	for _, slow := range baseline.Points {
		for _, quick := range fast.Points {
			// A coarse clock can read 0 for a short sample.
			if quick.Size == slow.Size && quick.Median > 0 && slow.Median > 0 {
				ups = append(ups, RunSpeedUp{slow.Size, slow.Median / quick.Median})
			}
		}
	}
	return ups
}

func (e RunEdit) form(name string) RunForm {
	for _, form := range e.Forms {
		if form.Name == name {
			return form
		}
	}
	return RunForm{}
}

// speedUp returns the family's speed-up under an edit at a size, or 0.
func (f RunFamily) speedUp(edit string, size int) float64 {
	for _, e := range f.Edits {
		for _, up := range e.SpeedUps {
			if e.Name == edit && up.Size == size {
				return up.Factor
			}
		}
	}
	return 0
}

// runFinding quotes the speed-ups at the largest size that they share. A figure
// for appends never stands without the one for equal copies, which is lower.
func runFinding(families []RunFamily, benchmarks int) string {
	compared := slices.DeleteFunc(slices.Clone(families), func(f RunFamily) bool { return len(f.Edits[0].SpeedUps) == 0 })
	if len(compared) == 0 {
		return fmt.Sprintf("No speed-up can be given: the benchmarks that ran (%d) do not include both a baseline and its fast form.", benchmarks)
	}
	if withEdits := slices.DeleteFunc(slices.Clone(compared), func(f RunFamily) bool { return f.Edits[0].Name != runAppend }); len(withEdits) > 0 {
		compared = withEdits
	} else {
		compared = compared[:1]
	}
	size := math.MaxInt
	for _, f := range compared {
		ups := f.Edits[0].SpeedUps
		largest := ups[len(ups)-1].Size
		for _, up := range ups {
			if f.speedUp(runRerender, up.Size) > 0 {
				largest = up.Size
			}
		}
		size = min(size, largest)
	}
	var clauses []string
	for _, f := range compared {
		edit := f.Edits[0].Name
		factor := f.speedUp(edit, size)
		if factor == 0 {
			continue
		}
		clause := fmt.Sprintf("%s %s runs %s as fast as %s", f.Name, f.Fast, runFactor(factor), f.Baseline)
		switch copies := f.speedUp(runRerender, size); {
		case edit == runAppend && copies > 0:
			clause += fmt.Sprintf(" (%s with rerender)", runFactor(copies))
		case edit == runAppend:
			clause += " (rerender not measured)"
		case edit != "":
			clause += " (" + runEditLabel(edit) + ")"
		}
		clauses = append(clauses, clause)
	}
	if n := len(clauses); n > 1 {
		clauses[n-1] = "and " + clauses[n-1]
	}
	return fmt.Sprintf("At %d %s, %s.", size, compared[0].SizeUnit, strings.Join(clauses, ", "))
}

// runEditLabel spells an edit as a benchmark's name does.
func runEditLabel(edit string) string {
	if edit == "" || strings.Contains(edit, "=") {
		return edit
	}
	return "edit=" + edit
}

func runFactor(x float64) string {
	switch {
	case x < 1:
		return fmt.Sprintf("%.2f×", x)
	case x < 9.95:
		return fmt.Sprintf("%.1f×", x)
	}
	return fmt.Sprintf("%.0f×", x)
}
