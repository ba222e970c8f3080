package profiles

import (
	"cmp"
	"errors"
	"math"

	"github.com/google/pprof/profile"

	"github.com/loopbench/loopbench/internal/escape"
)

// ErrNoSamples means that there is nothing to draw.
var ErrNoSamples = errors.New("the profile has no samples of this type")

// A View says what a flame graph shows.
type View struct {
	Title      string
	SampleType string // "" for the profile's default
}

// Flame returns p's flame graph as a page that needs no other file and no
// network. It is safe for concurrent use.
func Flame(p *Profile, v View) ([]byte, error) {
	index, err := sampleIndex(p, v.SampleType)
	if err != nil {
		return nil, err
	}
	d := newDrawing(p.SampleType[index])
	d.add(Side{Profile: p}, index, 1)
	return d.page(v.Title, "Width is cost. Click a box to zoom in.", 1)
}

// DiffFlame is [Flame] for the change from base to head, in cost per op.
func DiffFlame(base, head Side, v View) ([]byte, error) {
	baseIndex, headIndex, err := sharedIndex(base.Profile, head.Profile, v.SampleType)
	if err != nil {
		return nil, err
	}
	total := math.SmallestNonzeroFloat32
	for _, cost := range base.samples(baseIndex) {
		total += math.Abs(cost)
	}
	for _, cost := range head.samples(headIndex) {
		total += math.Abs(cost)
	}
	// pprof's values are integers, and a cost per op may be far below one. So they
	// are scaled up by a power of two, which pprof divides out again.
	scale := math.Exp2(math.Floor(math.Log2(1e14 / total)))
	d := newDrawing(head.Profile.SampleType[headIndex])
	d.add(base, baseIndex, -scale)
	for _, s := range d.Sample {
		// With this label, pprof gives percentages of the base.
		s.Label = map[string][]string{"pprof::base": {"true"}}
	}
	d.add(head, headIndex, scale)
	hint := "Striped red grew and plain green shrank: point at a box for the figures, and click it to zoom in."
	if head.Ops > 0 {
		hint = "Costs are per op. " + hint
	}
	return d.page(v.Title, hint, scale)
}

// A drawing is a profile cut down to one sample type and to function names, so
// that two builds line up and no path of the user's machine reaches the page.
type drawing struct{ builder }

func newDrawing(t *profile.ValueType) drawing {
	return drawing{newBuilder(&profile.ValueType{Type: t.Type, Unit: t.Unit})}
}

func (d drawing) add(side Side, index int, factor float64) {
	for sample, cost := range side.samples(index) {
		s := &profile.Sample{Value: []int64{int64(math.Round(cost * factor))}}
		for f := range frames(sample) {
			s.Location = append(s.Location, d.location(frame{function: escape.Line(f.function)}))
		}
		d.Sample = append(d.Sample, s)
	}
}

func (d drawing) page(title, hint string, divideBy float64) ([]byte, error) {
	merged := d.Compact()
	if len(merged.Sample) == 0 {
		return nil, ErrNoSamples
	}
	served, err := serveFlame(merged, divideBy)
	if err != nil {
		return nil, err
	}
	return standAlone(served, cmp.Or(title, "Flame graph")+" ("+d.SampleType[0].Type+")", hint)
}
