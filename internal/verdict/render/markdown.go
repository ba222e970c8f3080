package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/gate"
)

// GitHub refuses a comment of over 65,536 characters. These limits are in bytes,
// which are never fewer, and leave room for a comment's marker and last line.
const (
	gateMarkdownLimit = 64_000
	gateFirstListRoom = 22_000
	gateListRoom      = 3_500
	gateLongestText   = 400
	gateLongestOutput = 1_500
)

// GateMarkdown returns r as a pull-request comment, which fits GitHub's limit
// however large the suite. No text in r can become markup, a link or a mention,
// so r may come from an untrusted file.
func GateMarkdown(r *gate.Result) string {
	var out strings.Builder
	namer := GateNamer(r)
	name := func(id gate.ID) string { return gateCode(namer(id)) }
	reason := gateReason(r, gateProse, name)
	fmt.Fprintf(&out, "## Benchmark gate: %s\n\n", gateTitle(r))
	reason = strings.ToUpper(reason[:1]) + reason[1:]
	if r.Verdict == gate.Inconclusive {
		fmt.Fprintf(&out, "> [!WARNING]\n> **%s** %s\n", reason, gateProse(gateAdvice(r)))
	} else {
		fmt.Fprintln(&out, reason)
	}
	gateList(&out, "", gateListRoom, r.Warnings, func(s string) string { return "- **Warning:** " + gateProse(s) + "\n" })
	room := gateFirstListRoom
	for _, section := range GateSections(r) {
		gateList(&out, section.Heading, room, gateGroups(section.Findings), func(group []gate.Finding) string {
			return "- " + name(GateSubject(group[0])) + "\n" + gateDetails(group)
		})
		room = gateListRoom
	}
	gateList(&out, "New", gateListRoom, r.New, func(id gate.ID) string { return "- " + name(id) + "\n" })
	gateList(&out, "Notes", gateListRoom, r.Notes, func(s string) string { return "- " + gateProse(s) + "\n" })

	var foot strings.Builder
	gateList(&foot, "", gateListRoom, GateFacts(r), func(fact string) string {
		key, value, _ := strings.Cut(fact, ": ")
		return "- " + key + ": " + gateCode(value) + "\n"
	})
	if len(r.Benchmarks) > 0 {
		out.WriteString(gateComparison(r, gateMarkdownLimit-out.Len()-foot.Len()))
	}
	return out.String() + foot.String()
}

// GateComment is [GateMarkdown] with a last paragraph for a run in CI: the label
// that accepts a regression and the address of the run, either of which may be
// "". A nil r means that the gate could not measure.
func GateComment(r *gate.Result, label, runURL string) string {
	text := "## Benchmark gate: NO VERDICT\n\n> [!WARNING]\n> **The gate could not measure this change.** Its log gives the cause and the remedy.\n"
	if r != nil {
		text = GateMarkdown(r)
	}
	switch label = escape.Code(gateClip(label, gateLongestName)); {
	case label == "":
	case r == nil:
		text += "\nIf the cause is a deliberate change of corpus, add the label " + label + ".\n"
	case r.Verdict == gate.Regression:
		text += "\nIf the change is deliberate, add the label " + label + ".\n"
	}
	if runURL != "" {
		text += "\n[The run](" + runURL + ") has the log, and flame graphs and samples among its artifacts.\n"
	}
	return text
}

// gateList writes the items that fit in room, and counts the rest.
func gateList[T any](out *strings.Builder, heading string, room int, items []T, format func(T) string) {
	if len(items) == 0 {
		return
	}
	out.WriteString("\n")
	if heading != "" {
		fmt.Fprintf(out, "### %s\n\n", heading)
	}
	for i, item := range items {
		text := format(item)
		if room -= len(text); room < 0 {
			fmt.Fprintf(out, "- and %d more, listed in `gate.json`\n", len(items)-i)
			return
		}
		out.WriteString(text)
	}
}

func gateDetails(group []gate.Finding) string {
	const mostShown = 12 // A benchmark with many custom units must leave room for the next.
	group = group[:min(len(group), mostShown)]
	var out strings.Builder
	for _, f := range group {
		out.WriteString("  - " + gateProse(GateChange(f)) + "\n")
		if f.Output != "" {
			for line := range strings.Lines(escape.Block(gateClip(f.Output, gateLongestOutput))) {
				out.WriteString("    " + line)
			}
		}
	}
	culprits, flames := gateEvidence(group)
	for _, culprit := range culprits {
		out.WriteString("  - **culprit:** " + gateCode(culprit) + "\n")
	}
	for _, flame := range flames {
		out.WriteString("  - flame graph: " + gateCode(flame) + "\n")
	}
	return out.String()
}

// gateComparison returns as much of the tables as fits in room.
func gateComparison(r *gate.Result, room int) string {
	note := "Medians and changes are benchstat's, for `base.txt` and `head.txt`."
	if r.Method != gate.MethodUnpaired {
		note += " The p-values are from the paired test, which is more sensitive than benchstat's."
	}
	tables := gateTables(r, func(gate.Comparison) bool { return true })
	section := func() string {
		return "\n<details>\n<summary>benchstat comparison</summary>\n\n" + escape.Block(tables) + "\n" + note + "\n\n</details>\n"
	}
	if len(section()) > room {
		note += " Not all rows fit here: run `benchstat base.txt head.txt` for the rest."
		if changed := gateTables(r, func(c gate.Comparison) bool { return gateMark(c.Status) != "" }); changed != "" {
			tables = changed
		}
	}
	for len(section()) > room && tables != "" {
		tables = tables[:max(0, len(tables)-(len(section())-room))]
		tables = tables[:strings.LastIndexByte(tables, '\n')+1]
	}
	return section()
}

func gateCode(s string) string { return escape.Code(gateClip(s, gateLongestText)) }

// gatePlainWord matches a word or a figure in which GitHub finds no meaning.
var gatePlainWord = regexp.MustCompile(`^["(]?[-+±]?(?:N\^-?)?(?:(?:\d+\.)?[\pL\pN]+(?:[-'/=](?:\d+\.)?[\pL\pN]+)*|→)[%×]?[")]?[.,:;]?$`)

// gateProse returns a sentence with every other word set as code.
func gateProse(s string) string {
	words := strings.Fields(gateClip(s, gateLongestText))
	for i, word := range words {
		if !gatePlainWord.MatchString(word) {
			bare := strings.TrimRight(word, ".,;")
			words[i] = escape.Code(bare) + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}
