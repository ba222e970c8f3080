package render

import (
	"fmt"
	"math"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/verdict"
	"github.com/loopbench/loopbench/internal/view"
)

// maxName is the length in bytes to which a name from the input is clipped.
const maxName = 200

func allRows(verdict.Comparison) bool { return true }

func markedRows(c verdict.Comparison) bool { return mark(c.Status) != "" }

// tables returns the comparisons that keep accepts, laid out as benchstat does.
func tables(r *verdict.Result, keep func(verdict.Comparison) bool) string {
	var out strings.Builder
	var pkg string
	for _, t := range r.Tables(keep) {
		if t[0].Package != pkg && t[0].Package != "" {
			fmt.Fprintf(&out, "pkg: %s\n", cell(t[0].Package))
		}
		pkg = t[0].Package
		out.WriteString(table(t) + "\n")
	}
	return out.String()
}

func table(t verdict.Table) string {
	factor, unit := benchunit.Tidy(1, t[0].Unit)
	format := func(base, head float64) (string, string) {
		scale := benchunit.CommonScale([]float64{base * factor, head * factor}, benchunit.ClassOf(unit))
		return scale.Format(base * factor), scale.Format(head * factor)
	}
	rows := [][]string{{cell(unit), "base", "head", "vs base"}}
	for _, row := range t {
		base, head := format(row.Base.Median, row.Head.Median)
		n := fmt.Sprint(row.Base.N)
		if row.Head.N != row.Base.N {
			n += fmt.Sprint("+", row.Head.N)
		}
		rows = append(rows, []string{
			cell(strings.TrimPrefix(row.Benchmark, "Benchmark")),
			base + " ± " + showSpread(row.Base.Spread()), head + " ± " + showSpread(row.Head.Spread()),
			showDelta(row.Comparison), fmt.Sprintf("(p=%.3f n=%s)", row.P, n), mark(row.Status),
		})
	}
	if baseMean, headMean, delta, ok := t.Geomean(); ok {
		base, head := format(baseMean, headMean)
		rows = append(rows, []string{"geomean", base, head, fmt.Sprintf("%+.2f%%", 100*delta)})
	}
	return view.Table(rows)
}

func cell(name string) string { return escape.Line(view.Clip(name, maxName)) }

func showSpread(spread float64) string {
	switch {
	case math.IsInf(spread, 1):
		return "∞"
	case math.IsNaN(spread):
		return "?"
	}
	return fmt.Sprintf("%.0f%%", 100*spread)
}

func showDelta(c verdict.Comparison) string {
	switch {
	case !c.Significant():
		return "~"
	case c.FromZero:
		return "from 0"
	}
	return fmt.Sprintf("%+.2f%%", 100*c.Delta)
}

// mark returns the word for a status that deserves attention, or "".
func mark(s verdict.Status) string {
	if s == verdict.Worse || s == verdict.Better || s == verdict.Unclear {
		return string(s)
	}
	return ""
}
