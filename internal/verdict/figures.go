package verdict

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Figures are the numbers that a report shows for a [Comparison]. Change is always
// the change from Base to Head, and lies between Low and High. All three are
// fractions, and mean nothing if Base is 0.
type Figures struct {
	Unit              string
	Base, Head        float64
	Change, Low, High float64
}

// Figures returns what to show of c, whose samples were taken by m.
//
// Unpaired samples are shown as benchstat shows them: two medians and their change.
// The medians of paired samples can differ by far more or less than the change that was
// judged, since they hold the noise that pairing cancels. So there Head is the base's
// median with the judged change applied.
func (c Comparison) Figures(m Method) Figures {
	f := Figures{Unit: c.Unit, Base: c.Base.Median, Head: c.Head.Median}
	if m != MethodUnpaired && f.Base != 0 {
		f.Head = finite(f.Base + c.Estimate*math.Abs(f.Base))
		if f.Base > 0 && c.Head.Low >= 0 {
			f.Head = max(f.Head, 0) // The differences of a noisy count can exceed its median.
		}
	}
	f.Change = fraction(f.Head-f.Base, f.Base)
	f.Low, f.High = min(c.Low, f.Change), max(c.High, f.Change)
	return f
}

// FromZero reports whether there is a change that no percentage can give.
func (f Figures) FromZero() bool { return f.Base == 0 && f.Head != 0 }

// Values spells Base and Head to three significant digits, or to as many more as a
// reader needs to arrive at the [Percent] of Change from them.
func (f Figures) Values() (base, head string) {
	const mostDigits = 9
	percent, decimals := roundPercent(f.Change)
	tolerance := 0.5*math.Pow10(-decimals) + 1e-9
	for digits := 3; ; digits++ {
		base, b := spellValue(f.Unit, f.Base, digits)
		head, h := spellValue(f.Unit, f.Head, digits)
		if math.Abs(100*fraction(h-b, b)-percent) <= tolerance || digits == mostDigits {
			return base, head
		}
	}
}

// Percent spells a change with its sign: +19.4%, or +557% from a doubling on.
func Percent(change float64) string {
	percent, decimals := roundPercent(change)
	if math.Abs(percent) >= maxPlainNumber {
		return fmt.Sprintf("%+.3g%%", percent)
	}
	return fmt.Sprintf("%+.*f%%", decimals, percent)
}

// maxPlainNumber is the size from which a number is spelled with an exponent.
const maxPlainNumber = 1e15

func roundPercent(change float64) (percent float64, decimals int) {
	// Adding zero turns -0 into 0.
	if percent = math.Round(1000*change)/10 + 0; percent < 100 {
		return percent, 1
	}
	return math.Round(100 * change), 0
}

// spellValue returns v in its unit, and the value that this text stands for.
func spellValue(unit string, v float64, digits int) (text string, rounded float64) {
	if unit != UnitCPU && unit != UnitWall {
		text, rounded = spellNumber(v, digits)
		if strings.Contains(text, ".") && !strings.Contains(text, "e") {
			text = strings.TrimRight(strings.TrimRight(text, "0"), ".")
		}
		return text, rounded
	}
	scale, names := 1.0, []string{"ns", "µs", "ms", "s"}
	for len(names) > 1 && math.Abs(v) >= 1000*scale {
		scale, names = 1000*scale, names[1:]
	}
	text, rounded = spellNumber(v/scale, digits)
	return text + " " + names[0], rounded * scale
}

// spellNumber rounds to significant digits, but only after the point: 1024 stays 1024.
func spellNumber(v float64, digits int) (text string, rounded float64) {
	if size := math.Abs(v); size < 1e-6 || size >= maxPlainNumber {
		text = strconv.FormatFloat(v, 'g', digits, 64)
	} else {
		text = strconv.FormatFloat(v, 'f', max(0, digits-1-int(math.Floor(math.Log10(size)))), 64)
	}
	rounded, _ = strconv.ParseFloat(text, 64) // It parses what it printed.
	return text, rounded
}

// formatAmount spells a number that no percentage stands beside.
func formatAmount(v float64) string {
	text, _ := spellValue("", v, 3)
	return text
}
