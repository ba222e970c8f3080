// Package render writes a [phases.Summary] for people and programs to read.
//
// The text and Markdown reports lay out the same list of sections. The HTML page
// has its own template, and JSON and CSV give the figures as they are. The same
// summary always gives the same output, and its strings are escaped for each.
package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/view"
)

// Text writes the report for a terminal. Warnings are left to the caller, for stderr.
func Text(w io.Writer, s *phases.Summary) {
	fmt.Fprintln(w, escape.Line(s.Finding))
	for _, sec := range sections(s) {
		sec.writeText(w)
	}
}

func (sec section) writeText(w io.Writer) {
	fmt.Fprintf(w, "\n%s\n", sec.title)
	var rows [][]string
	for _, row := range sec.table {
		rows = append(rows, append([]string{escape.Line(row[0])}, row[1:]...))
	}
	body := view.Table(rows, sec.numeric...) + sec.chart
	for _, line := range sec.lines {
		body += escape.Line(line) + "\n"
	}
	for line := range strings.Lines(body) {
		fmt.Fprint(w, "  ", line)
	}
}

// CalcText writes a calculation for a terminal.
func CalcText(w io.Writer, c *phases.Calculation) {
	fmt.Fprintf(w, "%s: %s (%s of %s)\n", c.NonInference.Label, view.Percent(*c.NonInference.Share),
		view.Duration(c.NonInferenceTime()), view.Duration(c.Total))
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
	adviceSection(fixFirst, c.Advice, c.Remarks).writeText(w)
}
