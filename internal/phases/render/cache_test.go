package render

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/rounds"
	"github.com/loopbench/loopbench/internal/view/page/pagetest"
)

// summaryWithMiss has two calls of 10,000 tokens. Each string of the second is passed through text.
func summaryWithMiss(t *testing.T, lost int, text func(string) string) *phases.Summary {
	const call = `{"version":1,"run":"a","round":%d,"phases_ns":{"model":90000000},"model_calls":1,"cache_checked_calls":1,` +
		`"prompt_tokens":10000,"cached_tokens":%d,"cache_write_tokens":%d%s}` + "\n"
	name, err := json.Marshal(text("x"))
	require.NoError(t, err)
	miss := fmt.Sprintf(`,"model":%[1]s,"cache_misses":[{"lost_tokens":%d,"cause":%[1]s,"path":%[1]s,"change":%[1]s}]`,
		name, lost)
	log := fmt.Sprintf(call, 1, 0, 10_000, "") + fmt.Sprintf(call, 2, 10_000-lost, lost, miss)
	s, err := phases.Analyze(t.Context(), []string{"-"}, rounds.Options{Stdin: strings.NewReader(log)})
	require.NoError(t, err)
	return s
}

func TestTheCacheLeadsOnlyWhenItMatters(t *testing.T) {
	for lost, leads := range map[int]bool{7500: true, 100: false} {
		s := summaryWithMiss(t, lost, pagetest.AsIs)
		var text, markdown, page strings.Builder
		Text(&text, s)
		Markdown(&markdown, s)
		require.NoError(t, HTML(&page, s, "", ""))
		for _, out := range []string{text.String(), markdown.String(), page.String()} {
			assert.Contains(t, out, "of a possible 50.0%")
			assert.Equal(t, leads, strings.Contains(out, "Misses of the prompt cache"), out)
			assert.Equal(t, leads, strings.Index(out, "of a possible") < strings.Index(out, "p95"), out)
		}
	}
}

func TestHarmlessBreaksTakeOneLine(t *testing.T) {
	s := summaryWithMiss(t, 0, pagetest.AsIs)
	s.Prompts.PrefixBreaks, s.Prompts.CostlyBreaks = new(int64(435)), new(int64(0))
	s.Prompts.BreakPaths = []phases.BreakPath{{Path: "messages[100].role", Count: 1}}
	var text, page strings.Builder
	Text(&text, s)
	require.NoError(t, HTML(&page, s, "", ""))
	for _, out := range []string{text.String(), page.String()} {
		assert.Contains(t, out, "435, at no cost")
		assert.NotContains(t, out, "messages[100]")
	}
}

func TestTokensByRound(t *testing.T) {
	chart := tokensByRound(summaryWithMiss(t, 7500, pagetest.AsIs))
	assert.Equal(t, []barPart{{"new, written to the cache", 2, 10_000, 100}}, chart.Rows[0].Parts)
	assert.Equal(t, []barPart{{"read from the cache", 0, 2500, 25}, {"lost", 1, 7500, 75}}, chart.Rows[1].Parts)
	assert.Empty(t, tokensByRound(summaryWithCrossover(pagetest.AsIs)).Rows)
}

func TestCausesStayText(t *testing.T) {
	s := summaryWithMiss(t, 7500, pagetest.WithMarkup)
	require.NoError(t, s.Compare(s))
	var page strings.Builder
	require.NoError(t, HTML(&page, s, "", ""))
	pagetest.AssertStaysText(t, page.String())
}
