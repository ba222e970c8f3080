package record

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/loopbench/loopbench/internal/rounds/round"
)

var errNotNumber = errors.New("is not a number")

// ParseFloat parses a decimal number as a program writes it. One that is out of range is infinite.
func ParseFloat(text string) (float64, bool) {
	// A span file is mostly whole numbers, for which package strconv does far more than is needed.
	const maxDigits = 18 // fit an int64
	whole, i := int64(0), 0
	for ; i < min(len(text), maxDigits) && StartsWithDigit(text[i:]); i++ {
		whole = whole*10 + int64(text[i]-'0')
	}
	if i == len(text) {
		return float64(whole), text != ""
	}
	n, err := strconv.ParseFloat(text, 64)
	// Package strconv also takes Go's hexadecimal numbers, and underscores in them.
	isHex := strings.IndexByte(text, 'x') >= 0 || strings.IndexByte(text, 'X') >= 0
	return n, (err == nil || errors.Is(err, strconv.ErrRange)) && !isHex && strings.IndexByte(text, '_') < 0
}

// stripFormatting removes what spreadsheets put in and around a number, except for commas
// and points.
func stripFormatting(text string) string {
	if inner, ok := strings.CutPrefix(text, `="`); ok {
		text = strings.TrimSuffix(inner, `"`)
	}
	if inner, ok := strings.CutPrefix(text, "("); ok && strings.HasSuffix(inner, ")") {
		text = "-" + strings.TrimSuffix(inner, ")")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '−':
			return '-'
		case r == '\'' || r == '’' || r == '_' || unicode.IsSpace(r):
			return -1
		}
		return r
	}, text)
}

// isGrouped reports whether digits are whole thousands with mark between them.
func isGrouped(digits string, mark byte) bool {
	groups := strings.Split(strings.TrimLeft(digits, "+-"), string(mark))
	first, last := groups[0], groups[len(groups)-1]
	if len(groups) < 2 || first == "" || len(first) > 3 || first[0] == '0' || len(last) != 3 {
		return false
	}
	for _, group := range groups[1:] {
		// India groups by two, above the first thousand.
		if len(group) != 3 && len(group) != 2 || strings.Trim(group, "0123456789") != "" {
			return false
		}
	}
	return true
}

// decimalMark returns the byte that must be the decimal mark wherever the number
// text was written. It is 0 if text does not tell. The text is then ambiguous if
// its one mark could be a decimal mark or a thousands separator, as in 1,234.
func decimalMark(text string) (mark byte, ambiguous bool) {
	last := strings.LastIndexAny(text, ".,")
	if last < 0 {
		return 0, false
	}
	mark = text[last]
	switch {
	case strings.IndexByte(text, otherMark(mark)) >= 0, !isGrouped(text, mark):
		return mark, false
	case strings.IndexByte(text, mark) < last:
		return otherMark(mark), false
	}
	return 0, true
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// parseLocalized parses a number whose decimal mark is known.
func parseLocalized(text string, mark byte) (float64, bool) {
	whole, fraction, hasFraction := strings.Cut(text, string(mark))
	if thousands := otherMark(mark); strings.IndexByte(whole, thousands) >= 0 {
		if !isGrouped(whole, thousands) {
			return 0, false
		}
		whole = strings.ReplaceAll(whole, string(thousands), "")
	}
	if hasFraction {
		whole += "." + fraction
	}
	return ParseFloat(whole)
}

// cutValueUnit splits a value such as 12ms.
func cutValueUnit(text string) (string, round.Unit) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	if u := round.UnitNamed(strings.ToLower(text[len(digits):])); u != 0 {
		return digits, u
	}
	return text, 0
}

// parseDuration parses Go's 1m30s and a stopwatch's 0:01:30.5.
func parseDuration(text string) (float64, bool) {
	if d, err := time.ParseDuration(text); err == nil {
		return d.Seconds(), true
	}
	parts := strings.SplitN(text, ":", 4)
	if len(parts) != 3 {
		return 0, false
	}
	seconds := 0.0
	for _, part := range parts {
		n, ok := ParseFloat(strings.Replace(part, ",", ".", 1))
		if !ok || math.Signbit(n) {
			return 0, false
		}
		seconds = seconds*60 + n
	}
	return seconds, true
}

// parseNumber parses a number as a person or a spreadsheet wrote it, with the
// unit that it carries, if any. fileMark is the file's decimal mark, or 0 if
// nothing has shown it.
func parseNumber(text string, fileMark byte) (float64, round.Unit, error) {
	if fileMark == ',' {
		if n, ok := ParseFloat(strings.Replace(text, ",", ".", 1)); ok && strings.IndexByte(text, '.') < 0 {
			return n, 0, nil
		}
	} else if n, ok := ParseFloat(text); ok {
		return n, 0, nil
	}
	text = stripFormatting(text)
	digits, unit := cutValueUnit(text)
	mark, ambiguous := decimalMark(digits)
	if mark == 0 {
		mark = fileMark
	}
	unsure := mark == 0 && ambiguous && strings.Contains(digits, ",")
	if mark == 0 {
		mark = '.'
	}
	n, ok := parseLocalized(digits, mark)
	switch {
	case ok && unsure:
		return 0, 0, fmt.Errorf("could be %s or %s: "+
			"say which mark is the decimal one with --decimal comma or --decimal point",
			strings.Replace(digits, ",", ".", 1), strings.Replace(digits, ",", "", 1))
	case ok:
		return n, unit, nil
	}
	if seconds, ok := parseDuration(text); ok {
		return seconds, round.Second, nil
	}
	return 0, 0, errNotNumber
}

// parseCount parses a whole number, in which 1,234 and 1.234 can only be
// thousands. In a file that writes 120.000 for 120, fileMark says so.
func parseCount(text string, fileMark byte) (float64, bool) {
	if n, ok := ParseFloat(text); ok && strings.IndexByte(text, '.') < 0 {
		return n, true
	}
	text = stripFormatting(text)
	mark, ambiguous := decimalMark(text)
	switch {
	case ambiguous && fileMark != 0 && strings.HasSuffix(text, string(fileMark)+"000"):
		mark = fileMark
	case ambiguous:
		mark = otherMark(text[len(text)-4])
	case mark == 0:
		mark = '.'
	}
	return parseLocalized(text, mark)
}

// MarkEvidence collects what the times in a file show about its decimal mark.
// The zero value is empty.
type MarkEvidence struct {
	comma, point           bool // some number can be read only with this decimal mark
	maybeComma, maybePoint bool // some number is like 1,234 or like 1.234
	whole                  bool // some number other than 0 has no mark
}

// Add takes in a cell that should hold a time.
func (e *MarkEvidence) Add(c *Cell) {
	if c.kind != freeText || c.IsBlank() {
		return
	}
	digits, _ := cutValueUnit(stripFormatting(c.Text))
	if strings.Trim(digits, "0123456789.,eE+-") != "" {
		return
	}
	switch mark, ambiguous := decimalMark(digits); {
	case ambiguous && strings.Contains(digits, ","):
		e.maybeComma = true
	case ambiguous:
		e.maybePoint = true
	case mark == ',':
		e.comma = true
	case mark == '.':
		e.point = true
	case digits != "0":
		e.whole = true
	}
}

// Mark returns the decimal mark of a file with the given CSV separator, or 0.
// doubtful says that points, which are read as decimal by default, may mark thousands.
func (e *MarkEvidence) Mark(separator rune) (mark byte, doubtful bool) {
	switch {
	case e.comma && !e.point:
		return ',', false
	case e.point && !e.comma:
		return '.', false
	case separator == ';' && e.maybeComma && !e.maybePoint && !e.whole:
		return ',', false // Spreadsheets separate with semicolons where the comma is the decimal mark.
	}
	return 0, separator == ';' && e.maybePoint && !e.comma && !e.point
}
