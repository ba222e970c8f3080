package phases

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/rounds"
	"github.com/loopbench/loopbench/internal/stats"
	"github.com/loopbench/loopbench/internal/view"
)

// csvRounds returns a CSV log with a row for each round from 1 to n.
func csvRounds(header string, n int, row func(i float64) []float64) string {
	var log strings.Builder
	log.WriteString("round," + header)
	for i := 1; i <= n; i++ {
		fmt.Fprint(&log, "\n", i)
		for _, v := range row(float64(i)) {
			fmt.Fprint(&log, ",", v)
		}
	}
	return log.String()
}

func read(t *testing.T, text string) *Summary {
	t.Helper()
	s, err := Analyze(t.Context(), []string{"-"}, rounds.Options{Stdin: strings.NewReader(text)})
	require.NoError(t, err)
	return s
}

func TestTheTwoFigures(t *testing.T) {
	s := read(t, `{"build":1,"encode":0.5,"count":0.5,"model":3,"tool":4,"glue":1}`)
	assert.InDelta(t, 0.7, *s.NonInference.Share, 1e-12)
	assert.InDelta(t, 0.2, *s.Rebuild.Share, 1e-12)

	s = read(t, `{"total":10,"model":6,"tool":3}`)
	assert.Nil(t, s.Rebuild.Share)
	assert.Contains(t, s.Rebuild.Note, "at most 10.0%")
}

func TestAdviceFollowsTheLargestCost(t *testing.T) {
	for log, want := range map[string]Advice{
		`{"build":2,"encode":2,"model":3,"tool":1}`: {"rebuild", rebuildRemedy.first, "swap models", 4, 0.5},
		`{"build":2,"model":6}`:                     {"model", modelRemedy.first, "rewrite tool code", 6, 0.75},
		`{"model":2,"tool":6}`:                      {"tool", "narrow its scope, cache results, run in parallel", "tune temperature", 6, 0.75},
		`{"model":2,"glue":3,"decode":3}`:           {"glue and decode", "remove retry sleeps, validate cheaply", "add retries", 6, 0.75},
	} {
		s := read(t, log)
		assert.Equal(t, want, s.Advice[0])
		assert.Contains(t, strings.Join(s.Remarks, " "), "too few samples for a p95")
	}
	tiny := read(t, csvRounds("build_ms,model_ms", 30, func(float64) []float64 { return []float64{2, 1} }))
	assert.Empty(t, tiny.Advice)
	assert.Empty(t, tiny.Remarks)
	assert.Contains(t, tiny.Finding, "a few milliseconds")
}

func TestSharesAtAThreshold(t *testing.T) {
	for _, inference := range []float64{0.7, 0.8} {
		assert.Contains(t, judgeRebuild(1-inference), "between 20% and 30%", inference)
	}
}

func TestGrowthAndResending(t *testing.T) {
	s := read(t, csvRounds("build_ms,encode_ms,model_ms,prompt_tokens,gen_tokens", 10, func(i float64) []float64 {
		return []float64{i * i, 3 * i, 500 + 20*math.Mod(i, 2), 1000 * i, 100}
	}))
	require.Len(t, s.Growth, 3)
	assert.Equal(t, "quadratic or worse", s.Growth[0].Shape)
	assert.Equal(t, Growth{"encode", "tokens", "linear", 1, 0.003}, s.Growth[1])
	assert.False(t, s.Growth[2].Grows())
	assert.InDelta(t, 45.0/55, *s.Prompts.Resent, 1e-12)
	assert.True(t, s.Prompts.ResentEstimated)
	assert.Contains(t, strings.Join(s.Remarks, " "), "bloated prompt")
}

func TestFindCrossover(t *testing.T) {
	flat := func(float64) float64 { return 40.5 }
	spikeAt := func(round float64) func(float64) float64 {
		return func(i float64) float64 { return map[bool]float64{false: 1, true: 90}[i == round] }
	}
	for name, c := range map[string]struct {
		client, model func(float64) float64
		want          *stats.Crossover
	}{
		"measured":         {func(i float64) float64 { return 4 * i }, flat, &stats.Crossover{Round: 11, Extrapolated: false}},
		"in the last":      {func(i float64) float64 { return 2.1 * i }, flat, &stats.Crossover{Round: 20, Extrapolated: false}},
		"from the start":   {func(float64) float64 { return 50 }, flat, &stats.Crossover{Round: 1, Extrapolated: false}},
		"linear":           {func(i float64) float64 { return i / 2.5 }, flat, &stats.Crossover{Round: 102, Extrapolated: true}},
		"quadratic":        {func(i float64) float64 { return i * i / 100 }, flat, &stats.Crossover{Round: 64, Extrapolated: true}},
		"a slowing model":  {func(i float64) float64 { return i }, func(i float64) float64 { return 40.2 + i/2 }, &stats.Crossover{Round: 81, Extrapolated: true}},
		"a model outgrows": {func(i float64) float64 { return i }, func(i float64) float64 { return 40 + 2*i }, nil},
		"a cold start":     {spikeAt(1), flat, nil},
		"a last spike":     {spikeAt(20), flat, nil},
	} {
		var costs []stats.RoundCost
		for i := 1; i <= 20; i++ {
			costs = append(costs, stats.RoundCost{Round: i, Client: c.client(float64(i)), Model: c.model(float64(i))})
		}
		assert.Equal(t, c.want, stats.FindCrossover(costs), name)
	}
	s := read(t, csvRounds("build_ms,tool_ms,model_ms", 20, func(i float64) []float64 { return []float64{4 * i, 900, 40.5} }))
	assert.Equal(t, &stats.Crossover{Round: 11, Extrapolated: false}, s.Crossover, "tools are not client time")
}

func TestCompare(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	phase := func(n int, scale, tail float64) *Phase {
		samples := make([]float64, n)
		for i := range samples {
			if samples[i] = scale * math.Exp(0.2*r.NormFloat64()); i%8 == 0 {
				samples[i] *= tail
			}
		}
		return new(describeTimes(samples))
	}
	for _, n := range []int{12, 40, 150, 1000} {
		alarms := 0
		for range 100 {
			if change("x", phase(n, 1, 1), phase(n, 1, 1)).BeyondNoise {
				alarms++
			}
		}
		assert.LessOrEqual(t, alarms, 3, "false alarms with %d samples", n)
		assert.Equal(t, "slower", change("x", phase(n, 1, 1), phase(n, 2, 1)).Verdict)
		assert.Equal(t, "faster", change("x", phase(n, 2, 1), phase(n, 1, 1)).Verdict)
	}
	assert.Equal(t, "slower", change("x", phase(400, 1, 1), phase(400, 1, 3)).Verdict, "only the tail moved")
	assert.Equal(t, "too few samples", change("x", phase(3, 1, 1), phase(30, 9, 1)).Verdict)

	after := read(t, `{"corpus":"aa","model":1,"tool":1}`)
	assert.ErrorContains(t, after.Compare(read(t, `{"corpus":"bb","model":1}`)), "corpus hashes differ (bb before, aa after)")
	require.NoError(t, after.Compare(read(t, `{"build":1,"model":1}`)))
	assert.Equal(t, []string{"gone", "new"}, []string{after.Base.Phases[0].Verdict, after.Base.Phases[2].Verdict})
	assert.Contains(t, after.Warnings[0], "only one side")
}

func TestCalculate(t *testing.T) {
	c, err := Calculate(120, 80, new(int64(4500)), new(int64(350)))
	require.NoError(t, err)
	assert.Equal(t, "33.3%", view.Percent(*c.NonInference.Share))
	assert.Equal(t, "12.9:1", view.Ratio(*c.TokenRatio))
	assert.Equal(t, "rebuild", c.Advice[0].Target)

	c, err = Calculate(100, 95, new(int64(4500)), new(int64(0)))
	require.NoError(t, err)
	assert.Nil(t, c.TokenRatio)
	assert.Equal(t, "model", c.Advice[0].Target)

	for text, want := range map[string]float64{"120": 120, "800ms": 0.8, "1.5 s": 1.5, "1m30s": 90, "2min": 120, "1e3": 1000, "250µs": 0.00025} {
		got, err := ParseSeconds(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "NaN", "inf", "-1", "1,5", "ms", "1e99"} {
		_, err := ParseSeconds(text)
		assert.Error(t, err, text)
	}
}

func TestDuration(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0 s", 0.9996: "1.00 s", 0.0123: "12.3 ms", 0.09996: "100 ms", 2e-9: "2.00 ns", 12345.6: "12,346 s"} {
		assert.Equal(t, want, view.Duration(seconds))
	}
}
