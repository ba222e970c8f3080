package render

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/phases"
)

// Markdown writes the report for a pull request or a job summary.
func Markdown(w io.Writer, s *phases.Summary) {
	title := "Where the time went"
	if s.Cache.Matters {
		title = "Where the money and the time went"
	}
	fmt.Fprintf(w, "## %s\n\n%s\n", title, prose(s.Finding))
	all := sections(s)
	if len(s.Warnings) > 0 {
		all = append(all, section{title: "Warnings", lines: s.Warnings})
	}
	for _, sec := range all {
		fmt.Fprintf(w, "\n### %s\n", sec.title)
		for i, row := range sec.table {
			if i > 0 {
				fmt.Fprintf(w, "| %s | %s |\n", escape.Cell(row[0]), strings.Join(row[1:], " | "))
				continue
			}
			fmt.Fprintf(w, "\n| %s |\n", strings.Join(row, " | "))
			rule := slices.Repeat([]string{"---"}, len(row))
			for _, column := range sec.numeric {
				rule[column] = "--:"
			}
			fmt.Fprintf(w, "|%s|\n", strings.Join(rule, "|"))
		}
		if sec.chart != "" {
			fmt.Fprint(w, "\n", escape.Block(sec.chart))
		}
		if len(sec.lines) > 0 {
			fmt.Fprintln(w)
		}
		for _, line := range sec.lines {
			fmt.Fprintln(w, "-", prose(line))
		}
	}
}

// plainWord matches words, numbers and flags that have no meaning to Markdown or GitHub.
var plainWord = regexp.MustCompile(
	`^["(]?(?:(?:--)?\pL[\pL\d]*(?:[-'_]\pL+)*|\d+(?:[.,:]\d+)*%?|[−/])[")]?[.,:;]?$`)

// prose returns a sentence with all but its plain words set as code, since any
// word may have come from the input.
func prose(s string) string {
	words := strings.Fields(s)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			bare := strings.TrimRight(word, ".,:;")
			words[i] = escape.Code(bare) + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}
