package phases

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
	switch size := math.Abs(value); {
	case size >= 99.95:
		return Number(int64(math.Round(value))) + " " + unit
	case size >= 9.995:
		return fmt.Sprintf("%.1f %s", value, unit)
	}
	return fmt.Sprintf("%.2f %s", value, unit)
}

// Percent spells a share from 0 to 1.
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// Ratio spells a ratio to one, such as 12.9:1.
func Ratio(r float64) string { return fmt.Sprintf("%.1f:1", r) }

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
