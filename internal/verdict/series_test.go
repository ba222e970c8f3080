package verdict

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/stats"
)

// A source makes up one round's value for each side.
type source func(round int) (base, head float64)

// noisy has drift that both sides meet, noise of their own, and the odd long stall.
func noisy(random *rand.Rand, change, noise float64) source {
	return func(int) (float64, float64) {
		shared := 1000 * math.Exp(0.3*random.NormFloat64())
		own := func() float64 {
			if random.IntN(25) == 0 {
				return 2
			}
			return math.Exp(noise * random.NormFloat64())
		}
		return shared * own(), shared * own() * (1 + change)
	}
}

func constant(base, head float64) source {
	return func(int) (float64, float64) { return base, head }
}

// decide takes a suite of made-up benchmarks through the screen and confirmation.
func decide(t *testing.T, unit string, sources ...source) []*Series {
	next := map[*Series]func() (Pair, error){}
	var suite []*Series
	for _, source := range sources {
		s := newSeries(DefaultThresholds(), unit)
		next[s] = func() (Pair, error) {
			base, head := source(len(s.Pairs))
			sample := func(v float64) Sample {
				return Sample{N: 1, Values: []benchfile.Value{{Unit: unit, Amount: v}}}
			}
			return Pair{sample(base), sample(head)}, nil
		}
		require.NoError(t, s.Screen(next[s]))
		suite = append(suite, s)
	}
	require.NoError(t, Confirm(suite, func(open []*Series, rounds int) error {
		for _, s := range open {
			for range rounds {
				p, _ := next[s]()
				s.Pairs = append(s.Pairs, p)
			}
		}
		return nil
	}))
	return suite
}

func TestErrorRatesOnSyntheticSuites(t *testing.T) {
	const suites = 60
	for _, c := range []struct {
		name, unit    string
		change, noise float64
		least, most   int // suites in which the changed benchmark is found
	}{
		{"no change", UnitCPU, 0, 0.04, 0, 0},
		{"no change, wall", UnitWall, 0, 0.25, 0, 0},
		{"under the threshold", UnitCPU, 0.02, 0.02, 0, 0},
		{"10% more", UnitCPU, 0.10, 0.03, 54, suites},
		{"25% more", UnitCPU, 0.25, 0.06, suites, suites},
		{"a sleep", UnitWall, 1, 0.25, suites, suites},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		found, falseAlarms := 0, 0
		for range suites {
			sources := []source{noisy(random, c.change, c.noise)}
			for range 9 {
				sources = append(sources, noisy(random, 0, c.noise))
			}
			for i, s := range decide(t, c.unit, sources...) {
				if worse := s.checks[0].status == Worse; worse && i == 0 {
					found++
				} else if worse {
					falseAlarms++
				}
			}
		}
		assert.True(t, c.least <= found && found <= c.most, "%s: found in %d of %d", c.name, found, suites)
		assert.LessOrEqual(t, falseAlarms, 1, c.name)
	}
}

func TestStatusAndItsCostInRounds(t *testing.T) {
	badLuck := func(round int) (float64, float64) {
		if round < ScreenLayouts {
			return 100, 130
		}
		return 100, 100
	}
	goodLuck := func(round int) (float64, float64) {
		head, base := badLuck(round)
		return base, head
	}
	closeCall := func(round int) (float64, float64) { return 100, 104.5 * math.Exp(0.1*math.Sin(2.4*float64(round))) }
	wild := func(round int) (float64, float64) { return 100, 100 * math.Exp(math.Sin(2.4*float64(round))) }
	for _, c := range []struct {
		name, unit string
		source     source
		want       Status
		rounds     int
	}{
		{"steady", UnitCPU, constant(100, 101), Same, 8},
		{"faster", UnitCPU, constant(100, 80), Better, 8 + stageRounds},
		{"fast in the screen alone", UnitCPU, goodLuck, Same, 8 + stageRounds},
		{"far faster and costly", UnitCPU, constant(5e9, 1e6), Better, obviousRounds},
		{"slower", UnitCPU, constant(100, 110), Worse, 8 + stageRounds},
		{"slow in the screen alone", UnitCPU, badLuck, Same, 8 + stageRounds/2},
		{"a close call", UnitCPU, closeCall, Same, 20 + closeCallRounds},
		{"too noisy", UnitCPU, wild, Unclear, 20 + maxStages*stageRounds},
		{"far slower and costly", UnitCPU, constant(1e6, 5e9), Worse, obviousRounds},
		{"wall time under its own threshold", UnitWall, constant(100, 110), Same, 6},
		{"63 more bytes", UnitBytes, constant(0, 63), Same, 6},
		{"64 more bytes", UnitBytes, constant(0, 64), Worse, 6 + stageRounds},
		{"4% more bytes", UnitBytes, constant(1e4, 10400), Same, 6},
		{"5% more bytes", UnitBytes, constant(1e4, 10500), Worse, 6 + stageRounds},
		{"a first allocation", UnitAllocs, constant(0, 1), Worse, 6 + stageRounds},
		{"one allocation in 20", UnitAllocs, constant(20, 21), Worse, 6 + stageRounds},
		{"one allocation in 21", UnitAllocs, constant(21, 22), Same, 6},
	} {
		s := decide(t, c.unit, c.source)[0]
		assert.Equal(t, c.want, s.checks[0].status, c.name)
		assert.Len(t, s.Pairs, c.rounds, c.name)
	}
}

func TestAnEstimateOverTheThresholdIsNeverSame(t *testing.T) {
	e := evidence{Shift: stats.Shift{Estimate: 0.07, Low: 0.03, High: 0.099, P: 0.003}, threshold: 0.05}
	assert.Equal(t, Unclear, e.status(false))
	assert.Equal(t, Worse, e.status(true))
}

func TestOnlyASmallChangeNeedsNewLayouts(t *testing.T) {
	for head, want := range map[float64]bool{108: true, 92: true, 130: false, 70: false} {
		s := newSeries(DefaultThresholds(), UnitCPU)
		require.NoError(t, s.Screen(func() (Pair, error) {
			sample := func(v float64) Sample { return Sample{N: 1, Values: []benchfile.Value{{Unit: UnitCPU, Amount: v}}} }
			return Pair{sample(100), sample(head)}, nil
		}))
		require.True(t, s.Undecided())
		assert.Equal(t, want, s.MayBeLayout(), head)
	}
}

func TestOnlyDeclaredMetricsAreJudged(t *testing.T) {
	sample := func(v float64) Sample {
		return Sample{N: 1, Values: []benchfile.Value{
			{Unit: UnitWall, Amount: 100}, {Unit: "undeclared", Amount: v}, {Unit: "score", Amount: v}, {Unit: "misses", Amount: v},
		}}
	}
	pair := Pair{sample(100), sample(90)}
	metrics := map[string]Metric{"score": {HigherIsBetter: true}, "misses": {}, "absent": {}}
	series := NewSeries(Settings{Thresholds: DefaultThresholds(), Metrics: metrics}, false)
	require.NoError(t, series[0].Screen(func() (Pair, error) { return pair, nil }))
	require.NoError(t, Confirm(series, func(_ []*Series, rounds int) error {
		series[0].Pairs = append(series[0].Pairs, slices.Repeat([]Pair{pair}, rounds)...)
		return nil
	}))
	var r Result
	r.AddMeasured(ID{Benchmark: "BenchmarkA"}, series, time.Second)
	statuses := map[string]Status{}
	for _, c := range r.Benchmarks[0].Units {
		statuses[c.Unit] = c.Status
	}
	assert.Equal(t, map[string]Status{UnitWall: Same, "score": Worse, "misses": Better, "undeclared": Unjudged}, statuses)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, KindMetric, r.Findings[0].Kind)
}

func TestOnlyNoiseNearTheThresholdStretchesSamples(t *testing.T) {
	stretch := func(unit string, change, noise float64) float64 {
		return decide(t, unit, func(round int) (float64, float64) {
			return 100, 100 * (1 + change) * math.Exp(noise*math.Sin(2.4*float64(round)))
		})[0].Stretch
	}
	assert.EqualValues(t, 1, stretch(UnitCPU, 0.05, 0.02))
	assert.InDelta(t, 4, stretch(UnitCPU, 0.05, 0.12), 2)
	assert.EqualValues(t, maxStretch, stretch(UnitCPU, 0.05, 0.5))
	assert.EqualValues(t, 1, stretch(UnitCPU, 1, 0.12), "a doubling")
	assert.EqualValues(t, 1, stretch(UnitWall, 0.05, 0.5))
}

func TestAMetricThatHeadStopsReportingDoesNotPass(t *testing.T) {
	values := []benchfile.Value{{Unit: UnitWall, Amount: 100}, {Unit: "hits", Amount: 9}}
	series := NewSeries(Settings{Thresholds: DefaultThresholds(), Metrics: map[string]Metric{"hits": {}, "absent": {}}}, false)
	require.NoError(t, series[0].Screen(func() (Pair, error) { return Pair{Sample{1, values}, Sample{1, values[:1]}}, nil }))
	var r Result
	r.AddMeasured(ID{Benchmark: "BenchmarkA"}, series, time.Second)
	require.Len(t, r.Inconclusive, 1)
	assert.Equal(t, "reports hits on the base, and not on head", r.Inconclusive[0].Summary)
}

func TestNoiseAloneNeedsNoNewLayouts(t *testing.T) {
	s := newSeries(DefaultThresholds(), UnitCPU)
	require.NoError(t, s.Screen(func() (Pair, error) {
		sample := func(v float64) Sample { return Sample{N: 1, Values: []benchfile.Value{{Unit: UnitCPU, Amount: v}}} }
		swing := []float64{-0.1, 0.1}[len(s.Pairs)%2] * float64(1+len(s.Pairs)/2)
		return Pair{sample(100), sample(100 * math.Exp(swing))}, nil
	}))
	require.True(t, s.Undecided())
	assert.False(t, s.MayBeLayout())
}
