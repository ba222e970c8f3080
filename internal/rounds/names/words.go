package names

import (
	"strings"
	"unicode"

	"github.com/loopbench/loopbench/internal/rounds/round"
)

// Words splits a name at separators and at changes of case, and lowers it.
func Words(name string) []string {
	var b strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) && previous != 'µ' {
			b.WriteByte(' ')
		}
		previous = r
		switch {
		case r == '%':
			b.WriteString(" percent ")
		case r == 'µ': // The micro sign and the Greek letter look alike.
			b.WriteRune('μ')
		case inWord(r):
			b.WriteRune(unicode.ToLower(r))
		default:
			b.WriteByte(' ')
		}
	}
	return strings.Fields(b.String())
}

// inWord reports whether r is part of a word. That includes combining marks,
// which are the vowels of many scripts.
func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// symbolicName returns name in lower case and without its unit, if its words
// alone would lose some of it, as with c++_ms or I/O (ms). Otherwise it returns "".
func symbolicName(name string) string {
	w := Words(name)
	name = strings.ToLower(strings.ReplaceAll(name, "µ", "μ"))
	if last := len(w) - 1; last >= 0 && round.UnitNamed(w[last]) != 0 {
		if i := strings.LastIndex(name, w[last]); i >= 0 {
			name = strings.TrimRight(name[:i], " _-.,:/([")
		}
	}
	isSymbol := func(r rune) bool { return !inWord(r) && !unicode.IsSpace(r) && !strings.ContainsRune("_-.()[]", r) }
	if !strings.ContainsFunc(name, isSymbol) {
		return ""
	}
	return strings.TrimSpace(name)
}

// cutUnit takes a unit off the end of a name, or else off its start.
func cutUnit(w []string) ([]string, round.Unit) {
	last := len(w) - 1
	if u := round.UnitNamed(w[last]); u != 0 {
		if last > 0 && w[last-1] == "in" {
			last--
		}
		return w[:last], u
	}
	if u := round.UnitNamed(w[0]); u > round.Second {
		return w[1:], u
	}
	// A name in one case, such as BUILDMS, has nothing to split at.
	for _, suffix := range []string{"ms", "us", "ns", "sec", "secs", "seconds"} {
		stem, ok := strings.CutSuffix(w[last], suffix)
		if ok && (phaseNames[stem] != "" || wallNames[stem] || timeWords[stem]) {
			return append(w[:last:last], stem), round.UnitNamed(suffix)
		}
	}
	return w, 0
}
