package stats

import "math"

// A PowerLaw is the curve cost = Scale × size^Exponent.
type PowerLaw struct {
	Exponent float64
	Scale    float64
	StdErr   float64 // of Exponent; 0 with only two points
}

// FitPowerLaw fits a [Line] to the logarithms of sizes and costs, which are of
// one length. A size may repeat. Points that are not positive have no logarithm
// and are left out; ok is false unless two different sizes remain.
func FitPowerLaw(sizes, costs []float64) (law PowerLaw, ok bool) {
	var line Line
	for i, size := range sizes {
		if x, y := math.Log(size), math.Log(costs[i]); !math.IsNaN(x+y) && !math.IsInf(x+y, 0) {
			line.Add(x, y)
		}
	}
	if line.xx == 0 {
		return PowerLaw{}, false
	}
	law = PowerLaw{Exponent: line.Slope(), Scale: math.Exp(line.At(0))}
	if line.Len() > 2 {
		law.StdErr = line.slopeError()
	}
	return law, true
}
