package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/verdict"
	"github.com/loopbench/loopbench/internal/view"
)

// GitHub refuses a comment of over 65,536 characters. These limits are in bytes,
// so they hold for characters too, and leave room for a comment's marker and last line.
const (
	maxMarkdown   = 64_000
	firstListRoom = 22_000 // for the most serious list of findings
	listRoom      = 3_500  // for each other list; the tables get what is left
	maxText       = 400    // of one name or sentence
	maxOutput     = 1_500  // of a failed benchmark's output
)

// markdown returns r as a pull-request comment, which fits GitHub's limit
// however large the suite. No text in r can become markup, a link or a mention,
// so r may come from an untrusted file.
func markdown(r *verdict.Result) string {
	var out strings.Builder
	plainName := namer(r)
	name := func(id verdict.ID) string { return code(plainName(id)) }
	reason := mainReason(r, prose, name)
	fmt.Fprintf(&out, "## Benchmark gate: %s\n\n", title(r))
	reason = strings.ToUpper(reason[:1]) + reason[1:]
	if r.Verdict == verdict.Inconclusive {
		fmt.Fprintf(&out, "> [!WARNING]\n> **%s** %s\n", reason, prose(advice(r)))
	} else {
		fmt.Fprintln(&out, reason)
	}
	writeList(&out, "", listRoom, r.Warnings, func(s string) string {
		return "- **Warning:** " + prose(s) + "\n"
	})
	room := firstListRoom
	for _, section := range sections(r) {
		writeList(&out, section.Heading, room, section.Groups, func(group []verdict.Finding) string {
			return "- " + name(group[0].ReportedID()) + "\n" + details(group)
		})
		room = listRoom
	}
	writeList(&out, "New", listRoom, r.New, func(id verdict.ID) string { return "- " + name(id) + "\n" })
	writeList(&out, "Notes", listRoom, r.Notes, func(s string) string { return "- " + prose(s) + "\n" })

	var foot strings.Builder
	writeList(&foot, "", listRoom, facts(r), func(fact string) string {
		key, value, _ := strings.Cut(fact, ": ")
		return "- " + key + ": " + code(value) + "\n"
	})
	if len(r.Benchmarks) > 0 {
		out.WriteString(foldedTables(r, maxMarkdown-out.Len()-foot.Len()))
	}
	return out.String() + foot.String()
}

// Comment returns r as a pull-request comment that is safe to post, wherever r came
// from. It ends with the label that accepts a regression and the address of the CI
// run, either of which may be "". A nil r means that the gate could not measure.
func Comment(r *verdict.Result, label, runURL string) string {
	text := "## Benchmark gate: NO VERDICT\n\n> [!WARNING]\n" +
		"> **The gate could not measure this change.** Its log gives the cause and the remedy.\n"
	if r != nil {
		text = markdown(r)
	}
	switch label = escape.Code(view.Clip(label, maxName)); {
	case label == "":
	case r == nil:
		text += "\nIf the cause is a deliberate change of corpus, add the label " + label + ".\n"
	case r.Verdict == verdict.Regression:
		text += "\nIf the change is deliberate, add the label " + label + ".\n"
	}
	if runURL != "" {
		text += "\n[The run](" + runURL + ") has the log, and flame graphs and samples among its artifacts.\n"
	}
	return text
}

// writeList writes the items that fit in room, and counts the rest.
func writeList[T any](out *strings.Builder, heading string, room int, items []T, format func(T) string) {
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

func details(group []verdict.Finding) string {
	const mostShown = 12 // A benchmark with many custom units must leave room for the next.
	group = group[:min(len(group), mostShown)]
	var out strings.Builder
	for _, f := range group {
		out.WriteString("  - " + prose(describeChange(f)) + "\n")
		if f.Output != "" {
			for line := range strings.Lines(escape.Block(view.Clip(f.Output, maxOutput))) {
				out.WriteString("    " + line)
			}
		}
	}
	culprits, flames := culpritsAndFlames(group)
	for _, culprit := range culprits {
		out.WriteString("  - **culprit:** " + code(culprit) + "\n")
	}
	for _, flame := range flames {
		out.WriteString("  - flame graph: " + code(flame) + "\n")
	}
	return out.String()
}

// foldedTables returns as much of the tables as fits in room, in a section
// that opens on a click.
func foldedTables(r *verdict.Result, room int) string {
	note := "Medians and changes are benchstat's, for `base.txt` and `head.txt`."
	if r.Method != verdict.MethodUnpaired {
		note += " The p-values are from the paired test, which is more sensitive than benchstat's."
	}
	rows := tables(r, allRows)
	folded := func() string {
		return "\n<details>\n<summary>benchstat comparison</summary>\n\n" +
			escape.Block(rows) + "\n" + note + "\n\n</details>\n"
	}
	if len(folded()) > room {
		note += " Not all rows fit here: run `benchstat base.txt head.txt` for the rest."
		rows = cmp.Or(tables(r, markedRows), rows)
	}
	for len(folded()) > room && rows != "" {
		rows = rows[:max(0, len(rows)-(len(folded())-room))]
		rows = rows[:strings.LastIndexByte(rows, '\n')+1]
	}
	return folded()
}

func code(s string) string { return escape.Code(view.Clip(s, maxText)) }

// plainWord matches a word or a figure that GitHub cannot take for markup, a link or
// a mention.
var plainWord = regexp.MustCompile(
	`^["(]?[-+±]?(?:N\^-?)?(?:(?:\d+\.)?[\pL\pN]+(?:[-'/=](?:\d+\.)?[\pL\pN]+)*|→)[%×]?[")]?[.,:;]?$`)

// prose returns a sentence in which each word that is not plain is set as code.
func prose(s string) string {
	words := strings.Fields(view.Clip(s, maxText))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			bare := strings.TrimRight(word, ".,;")
			words[i] = escape.Code(bare) + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}
