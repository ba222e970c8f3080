package results

import "math"

// A Growth is the power law cost = Scale × size^Exponent.
type Growth struct {
	Exponent float64
	Scale    float64
	StdErr   float64 // of Exponent; 0 with only two points
}

// Fit returns the least-squares line through the logarithms of sizes and costs,
// which are of one length. A size may repeat. Points that are not positive have
// no logarithm and are left out; ok is false unless two different sizes remain.
func Fit(sizes, costs []float64) (g Growth, ok bool) {
	var xs, ys []float64
	var meanX, meanY float64
	for i, size := range sizes {
		x, y := math.Log(size), math.Log(costs[i])
		if math.IsNaN(x+y) || math.IsInf(x+y, 0) {
			continue
		}
		xs, ys = append(xs, x), append(ys, y)
		meanX += (x - meanX) / float64(len(xs))
		meanY += (y - meanY) / float64(len(xs))
	}
	var sxx, sxy, syy float64
	for i := range xs {
		dx, dy := xs[i]-meanX, ys[i]-meanY
		sxx, sxy, syy = sxx+dx*dx, sxy+dx*dy, syy+dy*dy
	}
	if sxx == 0 {
		return Growth{}, false
	}
	g.Exponent = sxy / sxx
	g.Scale = math.Exp(meanY - g.Exponent*meanX)
	if len(xs) > 2 {
		g.StdErr = math.Sqrt(max(0, syy-g.Exponent*sxy) / float64(len(xs)-2) / sxx)
	}
	return g, true
}
