package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/phases"
)

// PhasesMarkdown writes the report for a pull request or a job summary.
func PhasesMarkdown(w io.Writer, s *phases.Summary) {
	fmt.Fprintf(w, "## Where the time went\n\n%s\n", phasesProse(s.Finding))
	sections := phasesSections(s)
	if len(s.Warnings) > 0 {
		sections = append(sections, phasesSection{title: "Warnings", lines: s.Warnings})
	}
	for _, section := range sections {
		fmt.Fprintf(w, "\n### %s\n", section.title)
		for i, row := range section.table {
			if i > 0 {
				fmt.Fprintf(w, "| %s | %s |\n", escape.Cell(row[0]), strings.Join(row[1:], " | "))
				continue
			}
			fmt.Fprintf(w, "\n| %s |\n|---|%s%s\n", strings.Join(row, " | "),
				strings.Repeat("--:|", section.numeric), strings.Repeat("---|", len(row)-1-section.numeric))
		}
		if section.chart != "" {
			fmt.Fprint(w, "\n", escape.Block(section.chart))
		}
		for i, line := range section.lines {
			if i == 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintln(w, "-", phasesProse(line))
		}
	}
}

// phasesPlainWord matches words, numbers and flags that Markdown and GitHub make nothing of.
var phasesPlainWord = regexp.MustCompile(`^["(]?(?:(?:--)?\pL[\pL\d]*(?:[-'_]\pL+)*|\d+(?:[.,:]\d+)*%?|[−/])[")]?[.,:;]?$`)

// phasesProse returns a sentence with every other word set as code, since any
// word may have come from the input.
func phasesProse(s string) string {
	words := strings.Fields(s)
	for i, word := range words {
		if !phasesPlainWord.MatchString(word) {
			bare := strings.TrimRight(word, ".,:;")
			words[i] = escape.Code(bare) + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}
