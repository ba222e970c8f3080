// Package render writes the gate's result for people and programs to read.
package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/gate"
)

// GateText prints r for a terminal. The function where gives the path of a file
// in the output folder.
func GateText(w io.Writer, r *gate.Result, where func(name string) string) {
	say := func(indent int, text string) { fmt.Fprintf(w, "%*s%s\n", indent, "", escape.Line(text)) }
	name := GateNamer(r)
	say(0, GateSentence(r))
	for _, warning := range r.Warnings {
		say(0, "Warning: "+warning)
	}
	for _, section := range GateSections(r) {
		fmt.Fprintf(w, "\n%s\n", section.Heading)
		for _, group := range gateGroups(section.Findings) {
			say(2, name(GateSubject(group[0])))
			for _, f := range group {
				say(4, GateChange(f))
				for line := range strings.Lines(escape.Lines(f.Output)) {
					fmt.Fprintf(w, "      | %s\n", strings.TrimSuffix(line, "\n"))
				}
			}
			culprits, flames := gateEvidence(group)
			for _, culprit := range culprits {
				say(4, "culprit: "+culprit)
			}
			for _, flame := range flames {
				say(4, "flame graph: "+where(flame))
			}
		}
	}
	if len(r.New) > 0 {
		fmt.Fprint(w, "\nNew\n")
		for _, id := range r.New {
			say(2, name(id))
		}
	}
	fmt.Fprint(w, "\n", gateTables(r, func(gate.Comparison) bool { return true }))
	for _, note := range r.Notes {
		say(0, "Note: "+note)
	}
	for _, fact := range GateFacts(r) {
		say(0, fact)
	}
	say(0, "saved in: "+where("."))
	// The tables may have pushed the first line off the screen.
	fmt.Fprintln(w)
	say(0, GateSentence(r))
	if advice := gateAdvice(r); advice != "" {
		say(0, advice)
	}
}
