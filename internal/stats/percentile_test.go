package stats

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPercentileIsByNearestRank(t *testing.T) {
	var sorted []float64
	for n := 1; n < 700; n++ {
		sorted = append(sorted, float64(n))
		for _, percent := range []int{50, 95} {
			rank := 1
			for rank*100 < percent*n {
				rank++
			}
			require.Equal(t, float64(rank), Percentile(sorted, percent))
		}
	}
}

func TestPercentileIntervalCoversTheTruth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	const trials = 1000
	for _, n := range []int{20, 100, 400} {
		covered := 0
		for range trials {
			samples := make([]float64, n)
			for i := range samples {
				samples[i] = r.Float64()
			}
			slices.Sort(samples)
			if low, high := PercentileInterval(samples, 95); low <= 0.95 && 0.95 <= high {
				covered++
			}
		}
		assert.InDelta(t, 0.97, float64(covered)/trials, 0.028, "%d samples", n)
	}
}
