package stats

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFitPowerLaw(t *testing.T) {
	g, ok := FitPowerLaw([]float64{16, 64, 256, 1024}, []float64{3 * 16 * 16, 3 * 64 * 64, 0, 3 * 1024 * 1024})
	require.True(t, ok)
	assert.InDelta(t, 2, g, 1e-6)

	// In logarithms: (0,0), (1,2), (2,2), whose residuals are -1/3, 2/3 and -1/3.
	g, _ = FitPowerLaw([]float64{1, math.E, math.Exp(2)}, []float64{1, math.Exp(2), math.Exp(2)})
	assert.InDelta(t, 1, g, 1e-9)
	var line Line
	for x, y := range []float64{0, 2, 2} {
		line.Add(float64(x), y)
	}
	assert.InDelta(t, math.Sqrt(1.0/3), line.slopeError(), 1e-9)

	_, ok = FitPowerLaw([]float64{7, 7, 7, 9}, []float64{1, 2, 3, math.NaN()})
	assert.False(t, ok)
}
