package benchfile

import (
	"strings"
	"sync"
)

// Under -test.v=test2json, package testing starts its own lines with ^V. From Go 1.27 it
// also puts ^O and ^N around an error's text, and ^[ before any of the four in that text.
var markers = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		"\x16", "", "\x0f", "", "\x0e", "",
		"\x1b\x16", "", "\x1b\x0f", "", "\x1b\x0e", "", "\x1b\x1b", "\x1b")
})

// StripMarkers removes the control bytes that a test binary prints for test2json.
func StripMarkers(line string) string {
	if !strings.ContainsAny(line, "\x16\x0f\x0e\x1b") {
		return line
	}
	return markers().Replace(line)
}
