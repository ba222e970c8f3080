package render

import (
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/verdict"
)

// noisyResult judges one benchmark on a machine whose speed drifts, so that the paired
// estimate and the change between the medians differ.
func noisyResult(t *testing.T, random *rand.Rand, paired bool) *verdict.Result {
	size, ratio := math.Pow(10, 11*random.Float64()-1), math.Exp(random.NormFloat64()*math.Pow(10, 2*random.Float64()-1.7))
	bytes := math.Ceil(size)
	pair := func() (p verdict.Pair) {
		drift := size * (1 + random.Float64())
		p.Base.Values = []benchfile.Value{{Amount: drift, Unit: "ns/op"}, {Amount: bytes, Unit: "B/op"}}
		p.Head.Values = []benchfile.Value{{Amount: drift * ratio * (1 + random.Float64()/20), Unit: "ns/op"}, {Amount: math.Ceil(bytes * ratio), Unit: "B/op"}}
		return p
	}
	policy := verdict.Policy{Thresholds: verdict.DefaultThresholds()}
	if !paired {
		var base, head []byte
		for range 10 {
			p := pair()
			base = fmt.Appendf(base, "BenchmarkA 1 %f ns/op %f B/op\n", p.Base.Values[0].Amount, p.Base.Values[1].Amount)
			head = fmt.Appendf(head, "BenchmarkA 1 %f ns/op %f B/op\n", p.Head.Values[0].Amount, p.Head.Values[1].Amount)
		}
		r, err := verdict.Compare(benchfile.Parse("old", base), benchfile.Parse("new", head), policy)
		require.NoError(t, err)
		return r
	}
	series := verdict.NewSeries(verdict.Settings{Thresholds: policy.Thresholds}, false)
	require.NoError(t, series[0].Screen(func() (verdict.Pair, error) { return pair(), nil }))
	require.NoError(t, verdict.Confirm(series, func(_ []*verdict.Series, rounds int) error {
		for range rounds {
			series[0].Pairs = append(series[0].Pairs, pair())
		}
		return nil
	}))
	r := &verdict.Result{Method: verdict.MethodWall}
	r.AddMeasured(verdict.ID{Benchmark: "BenchmarkA"}, series, 0)
	r.Conclude(policy)
	return r
}

func TestEveryPercentageAgreesWithTheNumbersBesideIt(t *testing.T) {
	const value = `([\d.]+(?: [nµm]?s)?)`
	var (
		inRow      = regexp.MustCompile(value + `(?: ± \S+)?(?:  +| → )` + value + `(?: ± \S+)?(?:  +|, )([-+][\d.]+)%`)
		inSentence = regexp.MustCompile(`(?:(up|down) ([\d.]+)%|([\d.]+) times what it was) \(` + value + ` to ` + value + `\)`)
	)
	number := func(text string) float64 {
		digits, unit, _ := strings.Cut(text, " ")
		v, err := strconv.ParseFloat(digits, 64)
		require.NoError(t, err)
		return v * map[string]float64{"": 1, "ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}[unit]
	}
	random := rand.New(rand.NewPCG(1, 2))
	sentences := 0
	for i := range 60 {
		r := noisyResult(t, random, i%2 == 0)
		files, err := Files(r)
		require.NoError(t, err)
		// The benchmark has two units, so all forms together may show only two changes.
		changes := map[string]bool{}
		check := func(line, base, head string, percent, step float64) {
			assert.InDelta(t, percent, 100*(number(head)/number(base)-1), step/2+1e-6, line)
			changes[fmt.Sprintf("%s %s %.1f", base, head, percent+0)] = true
		}
		for _, form := range []string{asText(r), string(files["gate.md"]), html.UnescapeString(string(files["gate.html"]))} {
			rows := inRow.FindAllStringSubmatch(form, -1)
			require.GreaterOrEqual(t, len(rows), 2, form)
			for _, m := range rows {
				step := 1.0
				if strings.Contains(m[3], ".") {
					step = 0.1
				}
				check(m[0], m[1], m[2], number(m[3]), step)
			}
			for _, m := range inSentence.FindAllStringSubmatch(form, -1) {
				if sentences++; m[3] != "" {
					check(m[0], m[4], m[5], 100*(number(m[3])-1), 1)
				} else {
					check(m[0], m[4], m[5], map[string]float64{"up": 1, "down": -1}[m[1]]*number(m[2]), 0.1)
				}
			}
		}
		assert.Len(t, changes, 2, asText(r))
	}
	assert.Greater(t, sentences, 100)
}

func TestUnchangedRowsAreFolded(t *testing.T) {
	r := &verdict.Result{Method: verdict.MethodWall, Thresholds: verdict.Thresholds{Wall: 0.15}}
	add := func(name, unit string, estimate, p float64, status verdict.Status) {
		c := verdict.Comparison{Unit: unit, Base: verdict.Summary{Median: 100}, Estimate: estimate, P: p, Status: status}
		r.Benchmarks = append(r.Benchmarks, verdict.Benchmark{ID: verdict.ID{Benchmark: name}, Units: []verdict.Comparison{c}})
	}
	for i := range 20 {
		add(fmt.Sprint("Quiet", i), "ns/op", 0.2, 0.5, verdict.Same)
	}
	add("Slight", "ns/op", 0.02, 0.001, verdict.Same)
	add("Loud", "ns/op", 0.3, 0.001, verdict.Worse)
	add("Custom", "hits/op", 0.5, 0.001, verdict.Unjudged)
	r.Settle()
	files, err := Files(r)
	require.NoError(t, err)
	for form, fold := range map[string]string{asText(r): "Not shown: 21 rows", string(files["gate.md"]): "<details>", string(files["gate.html"]): "<details>"} {
		shown, folded, ok := strings.Cut(form, fold)
		require.True(t, ok, form)
		assert.Regexp(t, `(?s)Loud.*worse.*Custom.*not judged`, shown)
		assert.NotRegexp(t, `Quiet|Slight|geomean`, shown)
		if fold == "<details>" {
			assert.Regexp(t, `(?s)Quiet19.*no clear change.*Slight.*under threshold`, folded)
		}
	}
}
