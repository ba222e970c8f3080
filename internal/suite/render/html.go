package render

import (
	_ "embed" // for the template
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/loopbench/loopbench/internal/view"
	"github.com/loopbench/loopbench/internal/view/page"
)

//go:embed page.html
var body string

// RunHTML writes the page of a run, to be saved beside the run's other files.
func RunHTML(w io.Writer, r *Run) error {
	p := page.Page[[]RunFamily]{
		Command: "run", Finding: r.Finding, Warnings: r.Warnings, Body: r.Families,
		Files: []string{r.ResultsFile, r.JSONFile},
		Facts: []page.Fact{
			{Name: "Corpus", Value: r.Corpus.Name + ", hash " + r.Corpus.Hash},
			{Name: "Go", Value: r.GoVersion + " " + r.Platform},
			{Name: "CPU", Value: view.Join(r.CPU, fmt.Sprint("GOMAXPROCS ", r.Procs))},
			{Name: "Commit", Value: r.Commit},
		},
	}
	if r.Corpus.Note != "" {
		p.Notes = append(p.Notes, r.Corpus.Note)
	}
	p.Notes = append(p.Notes, "Each point is a median. Its whiskers are the 95% interval, or the range if there are fewer than six samples. "+
		"Both axes are logarithmic, so the slope is the growth exponent per turn.")
	return p.Write(w, body, template.FuncMap{
		"chart": runChart, "rows": runRows, "profiles": runProfiles, "workload": workloadTitle,
		"time": view.Nanoseconds, "bytes": view.Bytes, "factor": runFactor,
	})
}

func runChart(family RunFamily, edit RunEdit) (template.HTML, error) {
	chart := page.Chart{SizeLabel: "N, in " + family.SizeUnit, CostLabel: "time per turn", FormatCost: view.Nanoseconds}
	for _, form := range edit.Forms {
		c := page.Curve{Label: form.Name}
		if form.Exponent != nil {
			c.Label += fmt.Sprintf(": about N^%.1f per turn", *form.Exponent)
		}
		for _, p := range form.Points {
			c.Points = append(c.Points, page.Point{Size: float64(p.Size), Cost: p.Median, Low: p.Low, High: p.High})
		}
		chart.Curves = append(chart.Curves, c)
	}
	return chart.SVG()
}

// A runRow holds all forms at one size. A form that was not run there has nil.
type runRow struct {
	Size    int
	Points  []*RunPoint
	SpeedUp float64 // 0 if there is none
}

func runRows(edit RunEdit) []runRow {
	var rows []runRow
	for column, form := range edit.Forms {
		for i, p := range form.Points {
			at, found := slices.BinarySearchFunc(rows, p.Size, func(row runRow, size int) int { return row.Size - size })
			if !found {
				rows = slices.Insert(rows, at, runRow{Size: p.Size, Points: make([]*RunPoint, len(edit.Forms))})
			}
			rows[at].Points[column] = &form.Points[i]
		}
	}
	for _, s := range edit.SpeedUps {
		if at := slices.IndexFunc(rows, func(row runRow) bool { return row.Size == s.Size }); at >= 0 {
			rows[at].SpeedUp = s.Factor
		}
	}
	return rows
}

// runProfiles returns the forms of a family that were profiled.
func runProfiles(family RunFamily) (forms []RunForm) {
	for _, edit := range family.Edits {
		for _, form := range edit.Forms {
			if form.Profile != nil {
				forms = append(forms, form)
			}
		}
	}
	return forms
}

func workloadTitle(name string) string {
	if does, ok := map[string]string{
		"append":   "each turn adds messages",
		"last":     "each turn also changes the last message",
		"drop":     "each turn also removes the oldest message",
		"rerender": "each turn hands over equal copies",
	}[name]; ok {
		return name + ": " + does
	}
	return name
}
