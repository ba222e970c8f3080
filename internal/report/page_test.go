package report

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/gate"
	"github.com/loopbench/loopbench/internal/phases"
)

// withMarkup makes a name that would run a script, were it not kept as text.
func withMarkup(s string) string { return s + "\"></svg><script>alert(1)</script>\x1b[31m" }

func assertStaysText(t *testing.T, page string) {
	t.Helper()
	assert.NotContains(t, page, "<script")
	assert.NotContains(t, page, "\x1b")
	assert.NotContains(t, page, "ZgotmplZ", "a value that html/template refused")
	assert.Contains(t, page, "&lt;script&gt;")
}

func pageOfRun(t *testing.T, text func(string) string) string {
	form := func(name string, exponent float64, sizes ...int) RunForm {
		f := RunForm{Name: text(name), Exponent: &exponent, Profile: &RunProfile{CPU: text("p/cpu.pprof"), CPUFlame: text("p/" + name + ".html")}}
		for _, n := range sizes {
			ns := 100 * math.Pow(float64(n), exponent)
			f.Points = append(f.Points, RunPoint{Size: n, Median: ns, Low: ns * 0.9, High: ns * 1.2})
		}
		return f
	}
	var page strings.Builder
	require.NoError(t, RunHTML(&page, &Run{
		Finding: text("Fast wins."), Corpus: RunCorpus{Name: text("chat.json"), Hash: "1f2e"}, CPU: text("Some CPU"), Commit: "abc123", GoVersion: "go1.26",
		Families: []RunFamily{{Name: text("Rebuild"), SizeUnit: text("messages"), Edits: []RunEdit{
			{Name: "append", Forms: []RunForm{form("slow", 2, 16, 64), form("fast", 1, 16, 64, 256)}, SpeedUps: []RunSpeedUp{{64, 64}}},
			{Name: "rerender", Forms: []RunForm{form("fast", 1, 64)}},
		}}},
	}))
	return page.String()
}

func TestRunPage(t *testing.T) {
	page := pageOfRun(t, gateAsIs)
	for _, want := range []string{"<h1>Fast wins.</h1>", "slow: about N^2.0 per turn", "410 µs", "64×", `href="./p/fast.html"`, "1f2e", "Some CPU", "abc123", "go1.26"} {
		assert.Contains(t, page, want)
	}
	assert.Equal(t, 1, strings.Count(page, "<svg"), "one size makes no curve")
	assertStaysText(t, pageOfRun(t, withMarkup))
}

func pageOfGate(t *testing.T, text func(string) string) string {
	r := gateExample(text)
	growth := r.Findings[1].Growth
	growth.Unit, growth.Base, growth.Head = text("ns/op"), 1, 2
	growth.Points = []gate.Point{{Size: 0, Base: 1, Head: 1}, {Size: 16, Base: 0, Head: 256}, {Size: 256, Base: 256, Head: 65536}}
	var page strings.Builder
	require.NoError(t, GateHTML(&page, r, []string{"base.txt"}))
	return page.String()
}

func TestGatePage(t *testing.T) {
	page := pageOfGate(t, gateAsIs)
	for _, want := range []string{
		"<h1>Regression: ", "head: about N^2.0 per op", "chat.Render at chat/render.go:12", "wall time: 1.5 µs → 24 µs",
		`href="./flames/render.html"`, `href="./base.txt"`, "panic: no", "BenchmarkFresh", "0123456789ab",
	} {
		assert.Contains(t, page, want)
	}
	assertStaysText(t, pageOfGate(t, withMarkup))
}

func TestChangeAxis(t *testing.T) {
	axis := newChangeAxis([]gate.Benchmark{{Units: []gate.Comparison{{Estimate: 0.02}, {Estimate: 15}}}})
	assert.Equal(t, []string{"-50%", "+100%"}, []string{axis.Left(), axis.Right()})
	for change, want := range map[float64]string{0: "50.0%", 1: "96.0%", 15: "96.0%", -0.5: "4.0%", -1: "4.0%"} {
		assert.Equal(t, want, axis.position(change), change)
	}
}

func TestLinksStayInTheFolder(t *testing.T) {
	assert.Equal(t, ".///example.com/a%3Fb%23c", relativeLink("//example.com/a?b#c"))
	assert.Equal(t, "./javascript:x", relativeLink("javascript:x"))
}

func summaryWithCrossover(text func(string) string) *phases.Summary {
	build, share := text("build"), 0.6
	s := &phases.Summary{
		Finding: text("Build is the largest phase."), Crossover: &phases.Crossover{Round: 2},
		Rebuild: phases.Figure{Label: "Rebuild proper", Share: &share},
		ByRun:   []phases.RunRow{{Name: text("run 1"), Wall: 5, Times: map[string]float64{build: 2.5, "model": 2, "unaccounted": 0.5}}},
		ByRound: []phases.RoundRow{
			{First: 1, Last: 1, Wall: 1, Times: map[string]float64{"model": 1}},
			{First: 2, Last: 2, Wall: 4, Times: map[string]float64{build: 2.5, "model": 1, "unaccounted": 0.5}},
		},
		Inputs: []phases.Input{{Name: text("spans.jsonl")}},
	}
	s.Phases = []phases.Phase{{Name: build, Total: 2.5}, {Name: "model", Total: 2}, {Name: "unaccounted", Total: 0.5}}
	return s
}

func TestBarsShareOneScale(t *testing.T) {
	chart := barsByRound(summaryWithCrossover(gateAsIs))
	assert.Equal(t, []barPart{{"model", 1, 1, 25}}, chart.Rows[0].Parts)
	assert.Equal(t, []barPart{{"build", 0, 2.5, 62.5}, {"model", 1, 1, 25}, {"other or unaccounted", ownFills, 0.5, 12.5}}, chart.Rows[1].Parts)
	assert.Empty(t, chart.Rows[0].Above)
	assert.Contains(t, chart.Rows[1].Above, "Crossover")
}

func TestReportPage(t *testing.T) {
	var plain, marked strings.Builder
	require.NoError(t, PhasesHTML(&plain, summaryWithCrossover(gateAsIs), "v1.2.3", "Some CPU"))
	for _, want := range []string{"<h1>Build is the largest phase.</h1>", "Rebuild proper: 60.0%", "at round 2 (measured)", "width:62.50%", "spans.jsonl", "v1.2.3", "Some CPU"} {
		assert.Contains(t, plain.String(), want)
	}
	require.NoError(t, PhasesHTML(&marked, summaryWithCrossover(withMarkup), "", ""))
	assertStaysText(t, marked.String())
}
