package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/verdict"
)

// Text prints r for a terminal. The function pathOf gives the path of a file
// in the output folder.
func Text(w io.Writer, r *verdict.Result, pathOf func(name string) string) {
	say := func(indent int, text string) { fmt.Fprintf(w, "%*s%s\n", indent, "", escape.Line(text)) }
	name := namer(r)
	say(0, Headline(r))
	for _, warning := range r.Warnings {
		say(0, "Warning: "+warning)
	}
	for _, section := range sections(r) {
		fmt.Fprintf(w, "\n%s\n", section.Heading)
		for _, group := range section.Groups {
			say(2, name(group[0].ReportedID()))
			for _, f := range group {
				say(4, describeChange(f))
				for line := range strings.Lines(escape.Lines(f.Output)) {
					fmt.Fprintf(w, "      | %s\n", strings.TrimSuffix(line, "\n"))
				}
			}
			culprits, flames := culpritsAndFlames(group)
			for _, culprit := range culprits {
				say(4, "culprit: "+culprit)
			}
			for _, flame := range flames {
				say(4, "flame graph: "+pathOf(flame))
			}
		}
	}
	if len(r.New) > 0 {
		fmt.Fprint(w, "\nNew\n")
		for _, id := range r.New {
			say(2, name(id))
		}
	}
	fmt.Fprint(w, "\n", tables(r, allRows))
	for _, note := range r.Notes {
		say(0, "Note: "+note)
	}
	for _, fact := range facts(r) {
		say(0, fact)
	}
	say(0, "saved in: "+pathOf("."))
	// The tables may have pushed the first line off the screen.
	fmt.Fprintln(w)
	say(0, Headline(r))
	if next := advice(r); next != "" {
		say(0, next)
	}
}
