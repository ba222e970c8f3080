// Package render writes the result of a run of the suite for people and programs to read.
package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/perf/benchunit"

	"github.com/loopbench/loopbench/internal/escape"
)

// RunJSON returns r as one JSON object.
func RunJSON(r *Run) ([]byte, error) {
	text, err := json.MarshalIndent(r, "", "  ")
	return append(text, '\n'), err
}

// RunText writes r for a terminal. where turns the name of a result file into
// the path to show.
func RunText(w io.Writer, r *Run, where func(name string) string) {
	fmt.Fprintf(w, "corpus: %s (%s)\n", r.Corpus.Hash, escape.Line(r.Corpus.Name))
	if r.Corpus.Note != "" {
		fmt.Fprintf(w, "The corpus was %s.\n", r.Corpus.Note)
	}
	fmt.Fprintln(w, "Each figure is the median time per turn. Growth is the fitted exponent per turn.")
	profiles := ""
	for _, family := range r.Families {
		fmt.Fprintf(w, "\n%s: %s\n", family.Name, family.About)
		runWriteTable(w, runTextRows(family))
		for _, form := range family.Edits[0].Forms {
			if form.Profile != nil {
				profiles = path.Dir(form.Profile.CPU)
			}
		}
	}
	fmt.Fprintf(w, "\n%s\n", r.Finding)
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "Note: %s\n", warning)
	}
	fmt.Fprintf(w, "\nSamples: %s\n", escape.Line(where(r.ResultsFile)))
	if profiles != "" {
		fmt.Fprintf(w, "Profiles and flame graphs: %s\n", escape.Line(where(profiles)))
	}
}

// runTextRows returns a family's table. The first edit has a row for each form, and
// a later one only its speed-up, if it has one.
func runTextRows(family RunFamily) [][]string {
	var sizes []int
	for _, edit := range family.Edits {
		for _, form := range edit.Forms {
			for _, p := range form.Points {
				sizes = append(sizes, p.Size)
			}
		}
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)

	var rows [][]string
	add := func(label, growth string, cell func(size int) string) {
		row := []string{label}
		for _, size := range sizes {
			row = append(row, cell(size))
		}
		rows = append(rows, append(row, growth))
	}
	blank := func(int) string { return "" }
	add(family.SizeUnit, "growth/turn", strconv.Itoa)
	for i, edit := range family.Edits {
		if i > 0 && len(edit.SpeedUps) > 0 {
			continue
		}
		if edit.Name != "" {
			add(runEditLabel(edit.Name), "", blank)
		}
		for _, form := range edit.Forms {
			growth := ""
			if form.Exponent != nil {
				growth = strings.Replace(fmt.Sprintf("N^%.2f", *form.Exponent), "-0.00", "0.00", 1)
			}
			add("  "+form.Name, growth, form.cell)
		}
	}
	heading := fmt.Sprintf("speed-up of %s over %s", family.Fast, family.Baseline)
	for _, edit := range family.Edits {
		if len(edit.SpeedUps) == 0 {
			continue
		}
		if heading != "" {
			rows, heading = append(rows, []string{heading}), ""
		}
		add("  "+cmp.Or(runEditLabel(edit.Name), family.Fast), "", func(size int) string {
			if factor := family.speedUp(edit.Name, size); factor > 0 {
				return runFactor(factor)
			}
			return ""
		})
	}
	return rows
}

func (f RunForm) cell(size int) string {
	at := slices.IndexFunc(f.Points, func(p RunPoint) bool { return p.Size == size })
	if at < 0 {
		return "-"
	}
	p := f.Points[at]
	seconds := p.Median / 1e9
	scale := benchunit.CommonScale([]float64{seconds}, benchunit.Decimal)
	scale.Prec = max(scale.Prec-1, 0) // Three digits are all that a short run supports.
	if p.Samples == 1 {
		return scale.Format(seconds) + "s"
	}
	return fmt.Sprintf("%ss ±%.0f%%", scale.Format(seconds), 100*p.spread())
}

// runWriteTable aligns rows in columns. A row of one cell spans them all, which
// text/tabwriter cannot do.
func runWriteTable(w io.Writer, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			if len(row) > 1 {
				widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			}
		}
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += fmt.Sprintf("  %-*s", widths[i], cell)
		}
		fmt.Fprintln(w, strings.TrimRight(line, " "))
	}
}
