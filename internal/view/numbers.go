// Package view spells numbers and lays out text for people to read, so that a
// duration, a count or a table looks the same in every command's output.
//
// It knows nothing of what is shown. The render package of each command turns a
// finished result into strings with it. Its subpackage page does the same for HTML.
package view

import (
	"fmt"
	"math"
	"strconv"
)

// Duration spells seconds to three significant digits, or to the second.
func Duration(seconds float64) string {
	if seconds == 0 {
		return "0 s"
	}
	value, unit := seconds, "s"
	for _, smaller := range []string{"ms", "µs", "ns"} {
		if math.Abs(value) >= 0.9995 {
			break
		}
		value, unit = value*1000, smaller
	}
	if math.Abs(value) >= 99.95 {
		return Number(int64(math.Round(value))) + " " + unit
	}
	return fmt.Sprintf("%#.3g %s", value, unit)
}

// Nanoseconds is [Duration] for the unit that benchmarks report.
func Nanoseconds(ns float64) string { return Duration(ns / 1e9) }

// Decimal rounds x to three significant digits, and spells it with no exponent.
func Decimal(x float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64) // It parses what it printed.
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Bytes spells a size in decimal units, such as 1.5 kB.
func Bytes(n float64) string {
	units := []string{"B", "kB", "MB", "GB"}
	for len(units) > 1 && math.Abs(n) >= 999.5 {
		n, units = n/1000, units[1:]
	}
	return Decimal(n) + " " + units[0]
}

// Change spells a relative change with its sign: 0.25 is +25.0%.
func Change(change float64) string { return fmt.Sprintf("%+.1f%%", 100*change) }

// Percent spells a share from 0 to 1.
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// Dollars spells an amount of zero or more to the cent, or to three significant digits if it is under ten cents.
func Dollars(amount float64) string {
	if amount > 0 && amount < 0.1 {
		return "$" + Decimal(amount)
	}
	cents := int64(math.Round(100 * amount))
	return fmt.Sprintf("$%s.%02d", Number(cents/100), cents%100)
}

// Ratio spells a ratio to one, such as 12.9:1.
func Ratio(r float64) string { return fmt.Sprintf("%.1f:1", r) }

// Factor spells how many times as fast or as large something is, such as 8.0×.
func Factor(x float64) string {
	switch {
	case x < 1:
		return fmt.Sprintf("%.2f×", x)
	case x < 9.95:
		return fmt.Sprintf("%.1f×", x)
	}
	return fmt.Sprintf("%.0f×", x)
}

// Number spells n with commas between its thousands.
func Number(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Count spells n of something that has a regular plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(int64(n)) + " " + noun
}
