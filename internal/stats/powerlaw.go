package stats

import "math"

// FitPowerLaw returns k in the curve cost = c × size^k, by fitting a [Line] to the
// logarithms of sizes and costs, which are of one length. A size may repeat. Points
// that are not positive have no logarithm and are left out; ok is false unless two
// different sizes remain.
func FitPowerLaw(sizes, costs []float64) (exponent float64, ok bool) {
	var line Line
	for i, size := range sizes {
		if x, y := math.Log(size), math.Log(costs[i]); !math.IsNaN(x+y) && !math.IsInf(x+y, 0) {
			line.Add(x, y)
		}
	}
	return line.Slope(), line.xx != 0
}
