package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// flipAllSigns is the signed-rank test by its definition.
func flipAllSigns(diffs []float64) float64 {
	var ranks []float64
	seen := 0.0
	for _, d := range diffs {
		if d == 0 {
			continue
		}
		rank := 0.5
		for _, other := range diffs {
			if other != 0 && math.Abs(other) < math.Abs(d) {
				rank++
			} else if math.Abs(other) == math.Abs(d) {
				rank += 0.5
			}
		}
		ranks, seen = append(ranks, rank), seen+math.Copysign(rank, d)
	}
	extreme := 0
	for signs := range 1 << len(ranks) {
		sum := 0.0
		for i, rank := range ranks {
			sum += rank * float64(signs>>i&1*2-1)
		}
		if math.Abs(sum) >= math.Abs(seen) {
			extreme++
		}
	}
	return float64(extreme) / float64(int(1)<<len(ranks))
}

func TestSignedRankAgainstItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		diffs := make([]float64, 1+random.IntN(10))
		for i := range diffs {
			diffs[i] = float64(random.IntN(9) - 3)
		}
		assert.InDelta(t, flipAllSigns(diffs), Paired(diffs).P, 1e-12, "%v", diffs)
	}
}

func TestIntervalsHoldTheTruthAsOftenAsTheySay(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	const truth, trials = 3, 1000
	var paired, unpaired float64
	for range trials {
		var base, head, diffs []float64
		for range 10 {
			b, h := random.ExpFloat64(), truth+random.ExpFloat64()
			base, head, diffs = append(base, b), append(head, h), append(diffs, h-b)
		}
		if s := Paired(diffs); s.Low <= truth && truth <= s.High {
			paired++
		}
		if s := Unpaired(base, head); s.Low <= truth && truth <= s.High {
			unpaired++
		}
	}
	assert.InDelta(t, Confidence, paired/trials, 0.025)
	assert.InDelta(t, Confidence, unpaired/trials, 0.025)
}

func TestDecidable(t *testing.T) {
	assert.False(t, Decidable(3, 3, 0.05))
	assert.False(t, Decidable(1, 30, 0.05))
	assert.True(t, Decidable(4, 4, 0.05))
	assert.True(t, Decidable(1e6, 1e6, 0.05))
}

func TestHolmStopsAtTheFirstMiss(t *testing.T) {
	assert.Equal(t, []bool{false, true, false, true}, Holm([]float64{0.04, 0.01, 0.03, 0.015}, 0.05))
}
