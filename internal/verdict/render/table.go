package render

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/perf/benchunit"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/gate"
)

const (
	gateAlpha       = 0.05 // benchstat's: a change with a larger p is shown as "~"
	gateLeastForCI  = 6    // samples that a 95% interval of the median takes
	gateLongestName = 200
)

type gateRow struct {
	name string
	gate.Comparison
}

// gateTables returns the comparison in benchstat's form: a table for each
// package and unit, of the rows that keep accepts.
func gateTables(r *gate.Result, keep func(gate.Comparison) bool) string {
	var packages []string
	units := map[string][]string{}
	rows := map[[2]string][]gateRow{}
	for _, b := range r.Benchmarks {
		for _, c := range b.Units {
			if !keep(c) {
				continue
			}
			key := [2]string{b.Package, c.Unit}
			if units[b.Package] == nil {
				packages = append(packages, b.Package)
			}
			if rows[key] == nil {
				units[b.Package] = append(units[b.Package], c.Unit)
			}
			rows[key] = append(rows[key], gateRow{strings.TrimPrefix(b.Benchmark, "Benchmark"), c})
		}
	}
	var out strings.Builder
	for _, pkg := range packages {
		if pkg != "" {
			fmt.Fprintf(&out, "pkg: %s\n", escape.Line(gateClip(pkg, gateLongestName)))
		}
		for _, unit := range units[pkg] {
			out.WriteString(gateTable(unit, rows[[2]string{pkg, unit}]) + "\n")
		}
	}
	return out.String()
}

func gateTable(unit string, rows []gateRow) string {
	factor, tidy := benchunit.Tidy(1, unit)
	class := benchunit.ClassOf(tidy)
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s\tbase\thead\tvs base\t\t\n", escape.Line(gateClip(tidy, gateLongestName)))
	var logBase, logHead float64
	for _, row := range rows {
		scale := benchunit.CommonScale([]float64{row.Base.Median * factor, row.Head.Median * factor}, class)
		n := fmt.Sprint(row.Base.N)
		if row.Head.N != row.Base.N {
			n += fmt.Sprint("+", row.Head.N)
		}
		fmt.Fprintf(w, "%s\t%s ± %s\t%s ± %s\t%s\t(p=%.3f n=%s)\t%s\n", escape.Line(gateClip(row.name, gateLongestName)),
			scale.Format(row.Base.Median*factor), gateSpread(row.Base), scale.Format(row.Head.Median*factor), gateSpread(row.Head),
			gateDelta(row.Comparison), row.P, n, gateMark(row.Status))
		logBase += math.Log(row.Base.Median*factor) / float64(len(rows))
		logHead += math.Log(row.Head.Median*factor) / float64(len(rows))
	}
	if base, head := math.Exp(logBase), math.Exp(logHead); len(rows) > 1 && base > 0 && head > 0 {
		scale := benchunit.CommonScale([]float64{base, head}, class)
		fmt.Fprintf(w, "geomean\t%s\t%s\t%+.2f%%\t\t\n", scale.Format(base), scale.Format(head), (head/base-1)*100)
	}
	_ = w.Flush() // A strings.Builder does not fail.
	var out strings.Builder
	for line := range strings.Lines(table.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}

func gateSpread(s gate.Summary) string {
	spread := max(s.High-s.Median, s.Median-s.Low)
	switch {
	case s.N < gateLeastForCI:
		return "∞"
	case spread == 0:
		return "0%"
	case s.Median == 0:
		return "?"
	}
	return fmt.Sprintf("%.0f%%", 100*spread/math.Abs(s.Median))
}

func gateDelta(c gate.Comparison) string {
	switch {
	case c.P > gateAlpha && c.Status != gate.Worse && c.Status != gate.Better:
		return "~"
	case c.FromZero:
		return "from 0"
	}
	return fmt.Sprintf("%+.2f%%", 100*c.Delta)
}

func gateMark(s gate.Status) string {
	if slices.Contains([]gate.Status{gate.Worse, gate.Better, gate.Unclear}, s) {
		return string(s)
	}
	return ""
}

// gateClip shortens s in the middle, since names differ most at their ends.
func gateClip(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most/2], "") + "…" + strings.ToValidUTF8(s[len(s)-most/2:], "")
}
