// Package pagetest checks that users' text stays text in a page.
package pagetest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// AsIs returns s. It stands in for [WithMarkup] where a test wants ordinary names.
func AsIs(s string) string { return s }

// WithMarkup makes a name that would run a script, were it not kept as text.
func WithMarkup(s string) string { return s + "\"></svg><script>alert(1)</script>\x1b[31m" }

// AssertStaysText checks a page whose names were made by [WithMarkup].
func AssertStaysText(t *testing.T, page string) {
	t.Helper()
	assert.NotContains(t, page, "<script")
	assert.NotContains(t, page, "\x1b")
	assert.NotContains(t, page, "ZgotmplZ", "a value that html/template refused")
	assert.Contains(t, page, "&lt;script&gt;")
}
