package page

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/loopbench/loopbench/internal/escape"
)

// A Chart shows cost against size on logarithmic axes, where a slope is a
// growth exponent.
type Chart struct {
	SizeLabel, CostLabel string
	FormatCost           func(float64) string
	Curves               []Curve
}

// A Curve is one line of a chart.
type Curve struct {
	Label  string
	Points []Point
}

// A Point is a cost with its interval. Without one, Low and High are zero.
type Point struct{ Size, Cost, Low, High float64 }

// The chart is as narrow as a phone, so that its text is never scaled down.
const (
	chartWidth   = 300 * vg.Length(1)
	chartHeight  = 215 * vg.Length(1)
	legendRow    = 15 * vg.Length(1)
	maxAxisTicks = 6
)

var chartFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}

// Curves differ in marker and dash as well as in colour.
var curveStyles = []struct {
	colour color.RGBA
	marker draw.GlyphDrawer
	dashes []vg.Length
}{
	{color.RGBA{0xd5, 0x5e, 0x00, 0xff}, draw.BoxGlyph{}, []vg.Length{6, 3}},
	{color.RGBA{0x00, 0x63, 0x9c, 0xff}, draw.CircleGlyph{}, nil},
	{color.RGBA{0x00, 0x80, 0x5e, 0xff}, draw.PyramidGlyph{}, []vg.Length{1.5, 2.5}},
	{color.RGBA{0x9b, 0x4a, 0x85, 0xff}, draw.RingGlyph{}, []vg.Length{7, 2, 1.5, 2}},
	{color.RGBA{0x44, 0x44, 0x44, 0xff}, draw.CrossGlyph{}, []vg.Length{3, 3}},
}

// SVG draws the chart, or returns "" if no curve has two points to draw.
func (c Chart) SVG() (template.HTML, error) {
	p, legend := plot.New(), plot.NewLegend()
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{0xc4}, color.Gray{0xc4}
	p.Add(grid)
	var sizes []float64
	rows := 0
	for i, cv := range c.Curves {
		points := slices.DeleteFunc(slices.Clone(cv.Points), offScale)
		if len(points) == 0 {
			continue
		}
		line, markers, bars, err := plotCurve(points, i)
		if err != nil {
			return "", fmt.Errorf("cannot draw %s: %w", cv.Label, err)
		}
		p.Add(bars, line, markers)
		legend.Add("\u00a0"+escape.Line(cv.Label), line, markers)
		rows++
		for _, pt := range points {
			sizes = append(sizes, pt.Size)
		}
	}
	slices.Sort(sizes)
	if sizes = slices.Compact(sizes); len(sizes) < 2 {
		return "", nil
	}
	c.setAxes(p, sizes)

	legendHeight := legendRow*vg.Length(rows) + 6
	canvas := vgsvg.New(chartWidth, chartHeight+legendHeight)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	p.Draw(draw.Crop(whole, 4, -8, legendHeight, -6))
	legend.TextStyle.Font, legend.Left, legend.Top, legend.ThumbnailWidth, legend.Padding = chartFont, true, true, 30, 5
	legend.Draw(draw.Crop(whole, 8, 0, 0, -chartHeight-6))

	var b strings.Builder
	if _, err := canvas.WriteTo(&b); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(b.String(), "<svg")
	// Arial has the metrics of Liberation Sans, with which the text was placed.
	const family = "font-family:Liberation Sans"
	element = strings.ReplaceAll(element, family+";", family+",Arial,Helvetica,sans-serif;")
	// The canvas has escaped all text.
	return template.HTML("<svg" + element), nil
}

func loggable(x float64) bool { return x > 1e-30 && x < 1e30 }

func offScale(pt Point) bool { return !loggable(pt.Size) || !loggable(pt.Cost) }

func plotCurve(points []Point, style int) (*plotter.Line, *plotter.Scatter, *plotter.YErrorBars, error) {
	var data struct {
		plotter.XYs
		plotter.YErrors
	}
	data.YErrors = make(plotter.YErrors, len(points))
	for i, pt := range points {
		data.XYs = append(data.XYs, plotter.XY{X: pt.Size, Y: pt.Cost})
		if loggable(pt.Low) && loggable(pt.High) {
			data.YErrors[i].Low, data.YErrors[i].High = pt.Cost-pt.Low, pt.High-pt.Cost
		}
	}
	line, markers, err := plotter.NewLinePoints(data)
	if err != nil {
		return nil, nil, nil, err
	}
	bars, err := plotter.NewYErrorBars(data)
	if err != nil {
		return nil, nil, nil, err
	}
	s := curveStyles[style%len(curveStyles)]
	line.LineStyle = draw.LineStyle{Color: s.colour, Width: 1.4, Dashes: s.dashes}
	markers.GlyphStyle = draw.GlyphStyle{Color: s.colour, Radius: 2.8, Shape: s.marker}
	bars.Color, bars.Width, bars.CapWidth = s.colour, 0.7, 5
	return line, markers, bars, nil
}

// setAxes marks the measured sizes on the x axis, and powers of ten on the y axis.
func (c Chart) setAxes(p *plot.Plot, sizes []float64) {
	lowest, highest := math.Floor(math.Log10(p.Y.Min)), math.Floor(math.Log10(p.Y.Max))+1
	var decades []float64
	for power := lowest; power <= highest; power++ {
		decades = append(decades, math.Pow(10, power))
	}
	p.Y.Min, p.Y.Max = decades[0], decades[len(decades)-1]
	p.X.Label.Text, p.Y.Label.Text = escape.Line(c.SizeLabel), escape.Line(c.CostLabel)
	p.X.Tick.Marker = axisTicks(sizes, func(x float64) string { return fmt.Sprintf("%.7g", x) })
	p.Y.Tick.Marker = axisTicks(decades, c.FormatCost)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Scale = plot.LogScale{}
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = chartFont, chartFont
		axis.Label.Padding, axis.Tick.Length = 3, 3
	}
}

// axisTicks marks each value, and labels as many as there is room for.
func axisTicks(values []float64, format func(float64) string) plot.ConstantTicks {
	every := max(1, (len(values)+maxAxisTicks/2)/maxAxisTicks)
	ticks := make(plot.ConstantTicks, len(values))
	for i, v := range values {
		ticks[i].Value = v
		if i%every == 0 {
			ticks[i].Label = format(v)
		}
	}
	return ticks
}
