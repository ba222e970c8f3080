// Package rebuild assembles a prompt from its parts on every turn of an agent
// loop, and trims a history to a budget.
//
// [Quadratic], [Join] and [Incremental] return the same string at very
// different costs. Use Incremental: hand it all the parts each turn, and it
// finds what changed. The other two are what loops commonly do, and are here to
// measure and test against. [Trim] and [TrimQuadratic] are such a pair too.
package rebuild

import "strings"

// Quadratic returns the parts joined by sep, as a loop does that joins again
// after adding each part: it joins every prefix and keeps the last. One call
// copies a number of bytes that grows as the square of len(parts).
func Quadratic(parts []string, sep string) string {
	prompt := ""
	for i := range parts {
		prompt = strings.Join(parts[:i+1], sep)
	}
	return prompt
}

// Join returns the parts joined by sep. One call copies each part once.
func Join(parts []string, sep string) string {
	return strings.Join(parts, sep)
}
