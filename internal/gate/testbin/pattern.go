package testbin

import (
	"fmt"
	"regexp"
	"strings"
)

// A Pattern selects benchmarks as go test's -bench does: it is a list of
// alternatives, each with an expression for every level of a name.
type Pattern struct {
	alternatives []alternative
}

type alternative struct {
	function *regexp.Regexp
	below    string // the other levels, each after its slash
}

// ParsePattern reads the value of a -bench flag.
func ParsePattern(text string) (Pattern, error) {
	var p Pattern
	for _, choice := range splitOutsideBrackets(text, '|') {
		var a alternative
		for i, level := range splitOutsideBrackets(choice, '/') {
			re, err := regexp.Compile(level)
			if err != nil {
				return Pattern{}, fmt.Errorf("--bench: %w", err)
			}
			if i == 0 {
				a.function = re
			} else {
				a.below += "/" + level
			}
		}
		p.alternatives = append(p.alternatives, a)
	}
	return p, nil
}

// Within returns the -bench value that selects what p does of one benchmark
// function, or "" if that is nothing.
func (p Pattern) Within(function string) string {
	var choices []string
	for _, a := range p.alternatives {
		if a.function.MatchString(function) {
			choices = append(choices, exactly(function)+a.below)
		}
	}
	return strings.Join(choices, "|")
}

// exactly returns the -bench value for the name and all below it.
func exactly(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

func splitOutsideBrackets(text string, separator byte) []string {
	var parts []string
	start, classes, groups := 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[':
			classes++
		case c == ']':
			classes = max(classes-1, 0)
		case classes > 0:
		case c == '(':
			groups++
		case c == ')':
			groups--
		case c == separator && groups == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
