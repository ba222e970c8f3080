package render

import (
	"fmt"
	"strings"

	"github.com/loopbench/loopbench/internal/view"

	"github.com/loopbench/loopbench/internal/phases"
)

// A phasesSection is one part of the text and the Markdown report. Its strings
// are not yet escaped, apart from the chart.
type phasesSection struct {
	title string
	// table starts with its header. Its first column is of names from the input.
	table [][]string
	// numeric is how many columns after the first are aligned to the right.
	numeric int
	chart   string
	lines   []string
}

func phasesSections(s *phases.Summary) []phasesSection {
	sections := []phasesSection{phasesTable("Phases", &s.Totals)}
	if s.Cold != nil {
		sections = append(sections, phasesTable("Cold runs, apart from the rest", s.Cold))
	}
	sections = append(sections,
		phasesSection{title: "Overhead", lines: []string{phasesFigure(s.NonInference), phasesFigure(s.Rebuild)}},
		phasesSection{title: "Prompts", lines: phasesPrompts(s)},
		phasesGrowth(s.Growth), phasesByRun(s), phasesByRound(s),
		phasesAdvice(s.Advice, s.Remarks), phasesChanges(s.Base),
		phasesSection{title: "Budgets", lines: PhasesBudgets(s)},
		phasesSection{title: "Input", lines: phasesInputs(s)},
	)
	var filled []phasesSection
	for _, section := range sections {
		if len(section.table) > 1 || section.chart != "" || len(section.lines) > 0 {
			filled = append(filled, section)
		}
	}
	return filled
}

func phasesTable(title string, t *phases.Totals) phasesSection {
	section := phasesSection{
		title: fmt.Sprintf("%s: %s, %s, %s, %s of wall time", title,
			view.Count(t.Runs, "run"), view.Count(t.Rounds, "round"), view.Count(int(t.ModelCalls), "model call"), view.Duration(t.Wall)),
		table:   [][]string{{"phase", "count", "total", "mean", "p50", "p95", "share"}},
		numeric: 6,
	}
	for _, p := range t.Phases {
		p95 := view.Duration(p.P95)
		if p.Count < phases.MinForP95 {
			p95 = "(" + p95 + ")"
			section.lines = []string{fmt.Sprintf("In brackets: too few samples for a p95 (under %d), so this is the largest.", phases.MinForP95)}
		}
		section.table = append(section.table, []string{
			p.Name, view.Number(int64(p.Count)), view.Duration(p.Total), view.Duration(p.Mean), view.Duration(p.P50), p95,
			view.Percent(p.Share),
		})
	}
	return section
}

func phasesFigure(f phases.Figure) string {
	value := "not known"
	if f.Share != nil {
		value = view.Percent(*f.Share)
	}
	line := fmt.Sprintf("%s: %s, which is %s", f.Label, value, f.Definition)
	if f.Share == nil {
		line = fmt.Sprintf("%s (%s): %s", f.Label, f.Definition, value)
	}
	if f.Note != "" {
		line += "; " + f.Note
	}
	return line + "."
}

func phasesTokens(prompt, generated int64, ratio *float64) string {
	line := fmt.Sprintf("Tokens: %s prompt, %s generated", view.Number(prompt), view.Number(generated))
	if ratio == nil {
		return line + ", so there is no ratio."
	}
	return line + ", a ratio of " + view.Ratio(*ratio) + "."
}

func phasesPrompts(s *phases.Summary) []string {
	var lines []string
	p := s.Prompts
	if s.PromptTokens > 0 || s.CompletionTokens > 0 {
		lines = append(lines, phasesTokens(s.PromptTokens, s.CompletionTokens, p.TokenRatio))
	}
	switch {
	case p.Resent == nil:
	case p.ResentEstimated:
		lines = append(lines, "Sent again: at most "+view.Percent(*p.Resent)+" of the prompts, going by their sizes alone.")
	default:
		lines = append(lines, "Sent again: "+view.Percent(*p.Resent)+" of the prompts.")
	}
	if p.Cached != nil {
		lines = append(lines, "Read from the provider's cache: "+view.Percent(*p.Cached)+" of the prompt tokens.")
	}
	if p.FirstToken != nil {
		lines = append(lines, "Time to first token: "+view.Duration(*p.FirstToken)+" on average.")
	}
	if p.Retries > 0 {
		lines = append(lines, "Retries: "+view.Number(p.Retries)+".")
	}
	if p.IdenticalRebuilds != nil {
		lines = append(lines, "Identical rebuilds: "+view.Number(*p.IdenticalRebuilds)+".")
	}
	if p.PrefixBreaks != nil {
		lines = append(lines, "Prefix breaks: "+view.Number(*p.PrefixBreaks)+".")
		others := *p.PrefixBreaks
		for _, b := range p.BreakPaths {
			lines = append(lines, fmt.Sprintf("%s at %s", view.Count(int(b.Count), "break"), b.Path))
			others -= b.Count
		}
		if others > 0 && len(p.BreakPaths) > 0 {
			lines = append(lines, view.Count(int(others), "break")+" elsewhere")
		}
	}
	return lines
}

func phasesGrowth(growth []phases.Growth) phasesSection {
	section := phasesSection{title: "Growth of a round's time with prompt size", table: [][]string{{"phase", "growth", "exponent", "added time"}}}
	for _, g := range growth {
		row := []string{g.Phase, g.Shape, "", ""}
		if g.Grows() {
			row[2], row[3] = fmt.Sprintf("%.2f", g.Exponent), fmt.Sprintf("%s per 1,000 %s", view.Duration(g.PerThousand), g.Unit)
		}
		section.table = append(section.table, row)
	}
	return section
}

func phasesAdvice(advice []phases.Advice, remarks []string) phasesSection {
	section := phasesSection{title: "Remarks"}
	for i, a := range advice {
		saving := fmt.Sprintf("at most %s (%s)", view.Duration(a.MaxSaving), view.Percent(a.MaxShare))
		if i > 0 {
			section.lines = append(section.lines, fmt.Sprintf("After that: %s, which could save %s.", a.Target, saving))
			continue
		}
		section.title = "What to fix first"
		section.lines = append(section.lines,
			fmt.Sprintf("Start with %s: fixing it could save %s.", a.Target, saving), "First: "+a.First+".", "Do not "+a.DoNot+".")
	}
	section.lines = append(section.lines, remarks...)
	return section
}

func phasesChanges(c *phases.Comparison) phasesSection {
	if c == nil {
		return phasesSection{}
	}
	section := phasesSection{title: "Before and after, by p95", table: [][]string{{"phase", "before", "after", "change", "verdict"}}, numeric: 3}
	p95 := func(seconds *float64) string {
		if seconds == nil {
			return "-"
		}
		return view.Duration(*seconds)
	}
	for _, change := range c.Phases {
		delta, verdict := "-", change.Verdict
		if change.Delta != nil {
			delta = view.Change(*change.Delta)
		}
		if change.BeyondNoise {
			verdict += ", beyond noise"
		}
		section.table = append(section.table, []string{change.Name, p95(change.Before), p95(change.After), delta, verdict + " (" + change.Basis + ")"})
	}
	return section
}

// PhasesBudgets returns a line for each budget, not yet escaped.
func PhasesBudgets(s *phases.Summary) []string {
	var lines []string
	for _, b := range s.Budgets {
		status := string(b.Status)
		if b.Status != phases.Kept {
			status = strings.ToUpper(status)
		}
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", status, b.Budget, b.Detail))
	}
	return lines
}

func phasesInputs(s *phases.Summary) []string {
	var lines []string
	list := func(prefix string, inputs []phases.Input) {
		const shown = 10
		for _, in := range inputs[:min(len(inputs), shown)] {
			lines = append(lines, fmt.Sprintf("%s%s: %s, %s", prefix, in.Name, in.Format, view.Count(in.Records, "record")))
		}
		if more := len(inputs) - shown; more > 0 {
			lines = append(lines, prefix+"and "+view.Count(more, "more file"))
		}
	}
	list("", s.Inputs)
	if s.Base != nil {
		list("Base: ", s.Base.Inputs)
	}
	if s.Corpus != "" {
		lines = append(lines, "Corpus: "+s.Corpus)
	}
	return append(lines, s.Notes...)
}
