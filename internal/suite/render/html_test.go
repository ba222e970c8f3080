package render

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/suite"
	"github.com/loopbench/loopbench/internal/view/page/pagetest"
)

func pageOfRun(t *testing.T, text func(string) string) string {
	form := func(name string, exponent float64, sizes ...int) suite.Curve {
		f := suite.Curve{Impl: text(name), Exponent: &exponent, Profile: &suite.Profile{CPU: text("p/cpu.pprof"), CPUFlame: text("p/" + name + ".html")}}
		for _, n := range sizes {
			ns := 100 * math.Pow(float64(n), exponent)
			f.Points = append(f.Points, suite.Point{Size: n, Median: ns, Low: ns * 0.9, High: ns * 1.2})
		}
		return f
	}
	var page strings.Builder
	require.NoError(t, writePage(&page, &suite.Result{
		Finding: text("Fast wins."), Corpus: suite.CorpusInfo{Name: text("chat.json"), Hash: "1f2e"}, CPU: text("Some CPU"), Commit: "abc123", GoVersion: "go1.26",
		Families: []suite.FamilyResult{{Family: suite.Family{Name: text("Rebuild"), SizeUnit: text("messages")}, Edits: []suite.Edit{
			{Name: "append", Curves: []suite.Curve{form("slow", 2, 16, 64), form("fast", 1, 16, 64, 256)}, SpeedUps: []suite.SpeedUp{{Size: 64, Factor: 64}}},
			{Name: "rerender", Curves: []suite.Curve{form("fast", 1, 64)}},
		}}},
	}))
	return page.String()
}

func TestPage(t *testing.T) {
	page := pageOfRun(t, pagetest.AsIs)
	for _, want := range []string{"<h1>Fast wins.</h1>", "slow: about N^2.0 per turn", "410 µs", "64×", `href="./p/fast.html"`, "1f2e", "Some CPU", "abc123", "go1.26"} {
		assert.Contains(t, page, want)
	}
	assert.Equal(t, 1, strings.Count(page, "<svg"), "one size makes no curve")
	pagetest.AssertStaysText(t, pageOfRun(t, pagetest.WithMarkup))
}
