package view

import "fmt"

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
