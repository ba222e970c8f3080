package report

import (
	"fmt"
	"math"
	"strconv"
)

// threeDigits rounds x to three significant digits, and writes it with no exponent.
func threeDigits(x float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64) // It parses what it printed.
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// scaled writes x in the largest of the units, each step times the last, that keeps it at 1 or more.
func scaled(x, step float64, units ...string) string {
	for len(units) > 1 && math.Abs(x) >= 999.5 {
		x, units = x/step, units[1:]
	}
	return threeDigits(x) + " " + units[0]
}

func showNanoseconds(ns float64) string { return scaled(ns, 1000, "ns", "µs", "ms", "s") }
func showBytes(n float64) string        { return scaled(n, 1000, "B", "kB", "MB", "GB") }
func showChange(change float64) string  { return fmt.Sprintf("%+.1f%%", 100*change) }
