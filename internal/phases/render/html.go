package render

import (
	"cmp"
	_ "embed" // for the template
	"fmt"
	"html/template"
	"io"
	"runtime"
	"slices"

	"github.com/loopbench/loopbench/internal/view"
	"github.com/loopbench/loopbench/internal/view/page"

	"github.com/loopbench/loopbench/internal/phases"
)

//go:embed page.html
var body string

// PhasesHTML writes the page of a summary. The commit and the CPU are those of
// the command that reports, since logs and traces record neither.
func PhasesHTML(w io.Writer, s *phases.Summary, commit, cpu string) error {
	p := page.Page[*phases.Summary]{
		Command: "report", Finding: s.Finding, Warnings: s.Warnings, Notes: s.Notes, Body: s,
		Facts: []page.Fact{
			{Name: "Corpus hash", Value: s.Corpus},
			{Name: "Go, for this report", Value: fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH)},
			{Name: "CPU, for this report", Value: cpu},
			{Name: "Commit of loopbench", Value: commit},
		},
	}
	for _, in := range s.Inputs {
		p.Facts = append(p.Facts, page.Fact{Name: "Input", Value: fmt.Sprintf("%s (%s, %s)", in.Name, in.Format, view.Count(in.Records, "record"))})
	}
	return p.Write(w, body, template.FuncMap{
		"time": view.Duration, "share": view.Percent, "change": view.Change, "ratio": view.Ratio,
		"byRound": barsByRound, "byRun": barsByRun, "count": view.Count,
	})
}

// A barChart is stacked bars on one scale, with their legend.
type barChart struct {
	Legend []barPart
	Rows   []barRow
}

type barRow struct {
	Label string
	Total float64
	Parts []barPart
	// Above is a remark drawn across the chart, above this row.
	Above string
}

type barPart struct {
	Phase       string
	Fill        int     // a class in style.css
	Time, Width float64 // Width is a percentage of the longest bar
}

// ownFills is how many phases get a fill to themselves. The rest share the next one.
const ownFills = 7

// stack splits each row's bar by phase. times[i] belongs to rows[i].
func stack(s *phases.Summary, rows []barRow, times []map[string]float64) barChart {
	largest := slices.DeleteFunc(slices.Clone(s.Phases), func(p phases.Phase) bool { return p.Name == "unaccounted" })
	slices.SortStableFunc(largest, func(a, b phases.Phase) int { return cmp.Compare(b.Total, a.Total) })
	chart := barChart{Rows: rows}
	// Phases stay in the order of a loop, and the largest gets the plainest fill.
	for _, p := range s.Phases {
		if rank := slices.IndexFunc(largest[:min(len(largest), ownFills)], func(l phases.Phase) bool { return l.Name == p.Name }); rank >= 0 {
			chart.Legend = append(chart.Legend, barPart{Phase: p.Name, Fill: rank})
		}
	}
	var longest float64
	for _, row := range rows {
		longest = max(longest, row.Total)
	}
	rest, hasRest := barPart{Phase: "other or unaccounted", Fill: ownFills}, false
	for i := range rows {
		row := &rows[i]
		add := func(part barPart, time float64) {
			if part.Time, part.Width = time, 100*time/longest; part.Width >= 0.005 {
				row.Parts, hasRest = append(row.Parts, part), hasRest || part.Fill == ownFills
			}
		}
		left := row.Total
		for _, part := range chart.Legend {
			add(part, times[i][part.Phase])
			left -= times[i][part.Phase]
		}
		add(rest, left)
	}
	if hasRest {
		chart.Legend = append(chart.Legend, rest)
	}
	return chart
}

func barsByRound(s *phases.Summary) barChart {
	var rows []barRow
	var times []map[string]float64
	unmarked := s.Crossover != nil && !s.Crossover.Extrapolated
	for _, r := range s.ByRound {
		row := barRow{Label: fmt.Sprint(r.First), Total: r.Wall}
		if r.Last > r.First {
			row.Label += fmt.Sprint("–", r.Last)
		}
		if unmarked && s.Crossover.Round <= r.Last {
			row.Above, unmarked = "Crossover: from here the client takes longer than the model", false
		}
		rows, times = append(rows, row), append(times, r.Times)
	}
	return stack(s, rows, times)
}

func barsByRun(s *phases.Summary) barChart {
	var rows []barRow
	var times []map[string]float64
	for _, r := range s.ByRun {
		row := barRow{Label: r.Name, Total: r.Wall}
		if r.Cold {
			row.Label += " (cold)"
		}
		rows, times = append(rows, row), append(times, r.Times)
	}
	return stack(s, rows, times)
}
