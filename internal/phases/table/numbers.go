package table

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/loopbench/loopbench/internal/phases/round"
)

var errNotNumber = errors.New("is not a number")

// isBlank reports whether text is a way of saying that there is no value.
func isBlank(text string) bool {
	switch text {
	case "", "-", "–", "—", "null", "NULL", "None", "none", "nil", "NA", "N/A", "n/a", "#N/A", `\N`:
		return true
	}
	return false
}

// plainNumber parses what a program writes. Most times are short runs of
// digits, for which strconv does more than is needed.
func plainNumber(text string) (float64, bool) {
	const exactDigits = 15 // fit a float64, so one division rounds correctly
	mantissa, point := int64(0), -1
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9 && len(text) <= exactDigits:
			mantissa = mantissa*10 + int64(c-'0')
		case c == '.' && point < 0 && len(text) > 1:
			point = i
		default:
			n, err := strconv.ParseFloat(text, 64)
			return n, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(text, "xX_")
		}
	}
	if point < 0 {
		return float64(mantissa), text != ""
	}
	return float64(mantissa) / math.Pow10(len(text)-1-point), true
}

// tidy removes what spreadsheets put in and around a number, except for commas
// and points.
func tidy(text string) string {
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

// grouped reports whether digits are whole thousands with mark between them.
func grouped(digits string, mark byte) bool {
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

// decimalMark returns the byte that must be the decimal mark wherever the tidy
// number text was written. It is 0 if text does not tell; either is then true
// if its one mark could be of both kinds, as in 1,234.
func decimalMark(text string) (mark byte, either bool) {
	last := strings.LastIndexAny(text, ".,")
	if last < 0 {
		return 0, false
	}
	mark = text[last]
	switch {
	case strings.IndexByte(text, otherMark(mark)) >= 0, !grouped(text, mark):
		return mark, false
	case strings.IndexByte(text, mark) < last:
		return otherMark(mark), false
	}
	return 0, true
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// localNumber parses a tidy number whose decimal mark is known.
func localNumber(text string, mark byte) (float64, bool) {
	whole, fraction, hasFraction := strings.Cut(text, string(mark))
	if thousands := otherMark(mark); strings.IndexByte(whole, thousands) >= 0 {
		if !grouped(whole, thousands) {
			return 0, false
		}
		whole = strings.ReplaceAll(whole, string(thousands), "")
	}
	if hasFraction {
		whole += "." + fraction
	}
	return plainNumber(whole)
}

// cutValueUnit splits a tidy value such as 12ms.
func cutValueUnit(text string) (string, round.Unit) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	if u := round.UnitNamed(strings.ToLower(text[len(digits):])); u != 0 {
		return digits, u
	}
	return text, 0
}

// spelledDuration parses Go's 1m30s and a stopwatch's 0:01:30.5.
func spelledDuration(text string) (float64, bool) {
	if d, err := time.ParseDuration(text); err == nil {
		return d.Seconds(), true
	}
	parts := strings.SplitN(text, ":", 4)
	if len(parts) != 3 {
		return 0, false
	}
	seconds := 0.0
	for _, part := range parts {
		n, ok := plainNumber(strings.Replace(part, ",", ".", 1))
		if !ok || math.Signbit(n) {
			return 0, false
		}
		seconds = seconds*60 + n
	}
	return seconds, true
}

// typedNumber parses a number as a person or a spreadsheet wrote it, with the
// unit that it carries, if any. fileMark is the file's decimal mark, or 0 if
// nothing has shown it.
func typedNumber(text string, fileMark byte) (float64, round.Unit, error) {
	if fileMark == ',' {
		if n, ok := plainNumber(strings.Replace(text, ",", ".", 1)); ok && strings.IndexByte(text, '.') < 0 {
			return n, 0, nil
		}
	} else if n, ok := plainNumber(text); ok {
		return n, 0, nil
	}
	text = tidy(text)
	digits, unit := cutValueUnit(text)
	mark, either := decimalMark(digits)
	if mark == 0 {
		mark = fileMark
	}
	unsure := mark == 0 && either && strings.Contains(digits, ",")
	if mark == 0 {
		mark = '.'
	}
	n, ok := localNumber(digits, mark)
	switch {
	case ok && unsure:
		return 0, 0, fmt.Errorf("could be %s or %s: say which mark is the decimal one with --decimal comma or --decimal point",
			strings.Replace(digits, ",", ".", 1), strings.Replace(digits, ",", "", 1))
	case ok:
		return n, unit, nil
	}
	if seconds, ok := spelledDuration(text); ok {
		return seconds, round.Second, nil
	}
	return 0, 0, errNotNumber
}

// typedCount parses a whole number, in which 1,234 and 1.234 can only be
// thousands. In a file that writes 120.000 for 120, fileMark says so.
func typedCount(text string, fileMark byte) (float64, bool) {
	if n, ok := plainNumber(text); ok && strings.IndexByte(text, '.') < 0 {
		return n, true
	}
	text = tidy(text)
	mark, either := decimalMark(text)
	switch {
	case either && fileMark != 0 && strings.HasSuffix(text, string(fileMark)+"000"):
		mark = fileMark
	case either:
		mark = otherMark(text[len(text)-4])
	case mark == 0:
		mark = '.'
	}
	return localNumber(text, mark)
}
