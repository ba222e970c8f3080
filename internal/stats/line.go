package stats

import "math"

// A Line is a least-squares line through points that are added one at a time.
// It keeps moments about the running means, which stay accurate over millions
// of points.
type Line struct {
	n, meanX, meanY float64
	xx, xy, yy      float64
}

// Add adds a point.
func (l *Line) Add(x, y float64) {
	l.n++
	dx, dy := x-l.meanX, y-l.meanY
	weight := 1 / l.n
	l.meanX += dx * weight
	l.meanY += dy * weight
	l.xx += dx * (x - l.meanX)
	l.xy += dx * (y - l.meanY)
	l.yy += dy * (y - l.meanY)
}

// Len returns the number of points.
func (l *Line) Len() int { return int(l.n) }

// MeanY returns the mean of the points' y values.
func (l *Line) MeanY() float64 { return l.meanY }

// DeviationX returns the standard deviation of the points' x values.
func (l *Line) DeviationX() float64 { return math.Sqrt(l.xx / l.n) }

// Slope returns the slope, or zero if all the points have the same x.
func (l *Line) Slope() float64 {
	if l.xx == 0 {
		return 0
	}
	return l.xy / l.xx
}

// At returns the y of the line at x.
func (l *Line) At(x float64) float64 { return l.meanY + l.Slope()*(x-l.meanX) }

// Residual is the sum of the squared distances from the line.
func (l *Line) Residual() float64 { return max(0, l.yy-l.Slope()*l.xy) }

// Rises reports whether the slope is above zero by more than noise explains:
// by three standard errors, plus a term that stands in for the wider tails of
// Student's t when there are very few points.
func (l *Line) Rises() bool {
	if l.n < 3 || l.Slope() <= 0 {
		return false
	}
	freedom := l.n - 2
	return l.Slope() > (3+8/(freedom*freedom))*l.slopeError()
}

// slopeError returns the standard error of the slope. It needs three points.
func (l *Line) slopeError() float64 { return math.Sqrt(l.Residual() / (l.n - 2) / l.xx) }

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
