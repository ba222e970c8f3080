// Package escape makes untrusted text, such as a name from a user's file, safe to
// show on a terminal, in Markdown or in CSV. Renderers call it on each such string
// as they print it. For HTML, html/template does the same job.
package escape

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line that is safe on a terminal: control characters,
// direction overrides and invalid UTF-8 are spelled as Go escapes.
func Line(s string) string { return escapeControls(s, "") }

// Lines is [Line] for text of several lines. It keeps line feeds and tabs.
func Lines(s string) string { return escapeControls(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

// escapeControls writes control characters as Go escapes, except those in keep.
func escapeControls(s, keep string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		invalid := r == utf8.RuneError && size == 1
		control := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		if invalid || control && !strings.ContainsRune(keep, r) {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Code returns s as a Markdown code span for running text. A code span is the
// one inline form in which GitHub makes no link, mention or emoji.
func Code(s string) string {
	s = Line(s)
	if s == "" {
		return ""
	}
	fence := fenceFor(s, 1)
	if strings.Trim(s, "` ") != s {
		s = " " + s + " "
	}
	return fence + s + fence
}

// Cell is [Code] for a cell of a Markdown table.
func Cell(s string) string { return strings.ReplaceAll(Code(s), "|", `\|`) }

// Block returns s as a fenced Markdown code block that s cannot close.
func Block(s string) string {
	s = strings.TrimRight(Lines(s), "\n")
	fence := fenceFor(s, 3)
	return fence + "text\n" + s + "\n" + fence + "\n"
}

// fenceFor returns a run of backticks that is longer than any in s, and at least
// minLength long.
func fenceFor(s string, minLength int) string {
	run := 0
	for i := range len(s) {
		if s[i] != '`' {
			run = 0
			continue
		}
		run++
		minLength = max(minLength, run+1)
	}
	return strings.Repeat("`", minLength)
}

// CSV returns s as a field that a spreadsheet will not run as a formula.
// Quoting is left to encoding/csv.
func CSV(s string) string {
	s = Line(s)
	if t := strings.TrimLeft(s, " "); t != "" && strings.IndexByte("=+-@", t[0]) >= 0 {
		return "'" + s
	}
	return s
}
