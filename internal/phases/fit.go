package phases

import "math"

// A fit is a least-squares line through points that are added one at a time.
// It keeps moments about the running means, which stay accurate over millions
// of points.
type fit struct {
	n, meanX, meanY float64
	xx, xy, yy      float64
}

func (f *fit) add(x, y float64) {
	f.n++
	dx, dy := x-f.meanX, y-f.meanY
	weight := 1 / f.n
	f.meanX += dx * weight
	f.meanY += dy * weight
	f.xx += dx * (x - f.meanX)
	f.xy += dx * (y - f.meanY)
	f.yy += dy * (y - f.meanY)
}

func (f *fit) slope() float64 {
	if f.xx == 0 {
		return 0
	}
	return f.xy / f.xx
}

func (f *fit) at(x float64) float64 { return f.meanY + f.slope()*(x-f.meanX) }

// residual is the sum of the squared distances from the line.
func (f *fit) residual() float64 { return max(0, f.yy-f.slope()*f.xy) }

// rises reports whether the slope is above zero by more than noise explains:
// by three standard errors, and more for very few points.
func (f *fit) rises() bool {
	if f.n < 3 || f.slope() <= 0 {
		return false
	}
	freedom := f.n - 2
	standardError := math.Sqrt(f.residual() / freedom / f.xx)
	return f.slope() > (3+8/(freedom*freedom))*standardError
}
