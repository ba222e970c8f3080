// Package render writes an analysis of rounds for people and programs to read.
package render

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/loopbench/loopbench/internal/view"

	"golang.org/x/text/width"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/phases"
)

// PhasesText writes the report for a terminal. The same input gives the same
// text. Warnings are left to the caller, for stderr.
func PhasesText(w io.Writer, s *phases.Summary) {
	fmt.Fprintln(w, escape.Line(s.Finding))
	for _, section := range phasesSections(s) {
		section.writeText(w)
	}
}

func (section phasesSection) writeText(w io.Writer) {
	fmt.Fprintf(w, "\n%s\n", section.title)
	var rows [][]string
	for _, row := range section.table {
		rows = append(rows, append([]string{escape.Line(row[0])}, row[1:]...))
	}
	body := phasesAlign(rows, section.numeric) + section.chart
	for _, line := range section.lines {
		body += escape.Line(line) + "\n"
	}
	for line := range strings.Lines(body) {
		fmt.Fprint(w, "  ", line)
	}
}

// phasesAlign lays out rows in columns. After the first, so many are aligned to the right.
func phasesAlign(rows [][]string, numeric int) string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], terminalWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			pad := strings.Repeat(" ", widths[i]-terminalWidth(cell))
			if i > 0 && i <= numeric {
				line += pad + cell + "  "
			} else {
				line += cell + pad + "  "
			}
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

func terminalWidth(s string) int {
	n := 0
	for _, r := range s {
		if unicode.In(r, unicode.Mn, unicode.Me) { // It is drawn on the letter before.
			continue
		}
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// CalcText writes a calculation for a terminal.
func CalcText(w io.Writer, c *phases.Calculation) {
	fmt.Fprintf(w, "%s: %s (%s of %s)\n", c.NonInference.Label, view.Percent(*c.NonInference.Share),
		view.Duration(max(0, c.Total-c.Inference)), view.Duration(c.Total))
	fmt.Fprintf(w, "  (total − inference) / total: %s.\n", c.NonInference.Note)
	switch {
	case c.TokenRatio != nil:
		fmt.Fprintf(w, "Prompt to generated tokens: %s\n", view.Ratio(*c.TokenRatio))
	case c.PromptTokens != nil || c.CompletionTokens != nil:
		fmt.Fprintln(w, "Prompt to generated tokens: no ratio, since it needs both counts above zero")
	}
	if c.PromptTokens != nil {
		fmt.Fprintf(w, "  Prompt tokens: %d\n", *c.PromptTokens)
	}
	if c.CompletionTokens != nil {
		fmt.Fprintf(w, "  Generated tokens: %d\n", *c.CompletionTokens)
	}
	phasesAdvice(c.Advice, c.Remarks).writeText(w)
}
