package round

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Place is a line of an input file. Line 0 means the whole file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Errorf returns an error that starts with the place.
func (p Place) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Clip returns a copy of s that is short enough for a message or a label.
func Clip(s string) string {
	const most = 120
	if len(s) <= most {
		return strings.Clone(s)
	}
	return strings.ToValidUTF8(s[:most], "") + "…"
}

// Quote returns s, clipped and in quotes.
func Quote(s string) string { return strconv.Quote(Clip(s)) }

// maxMessages bounds the kinds of warning that a Log keeps.
const maxMessages = 100

// A Log collects what a reader has to tell the user. The zero value is empty.
type Log struct {
	notes    []string
	warnings []*warning
	byText   map[string]*warning
	leftOut  int
}

type warning struct {
	first Place
	text  string
	count int
}

// Note records how the input was understood. Repeats are dropped.
func (l *Log) Note(text string) {
	if !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

// Warn records that something was skipped or looks wrong. Repeats of the same
// text are counted.
func (l *Log) Warn(at Place, text string) {
	switch w := l.byText[text]; {
	case w != nil:
		w.count++
	case len(l.warnings) == maxMessages:
		l.leftOut++
	default:
		if l.byText == nil {
			l.byText = map[string]*warning{}
		}
		l.byText[text] = &warning{at, text, 1}
		l.warnings = append(l.warnings, l.byText[text])
	}
}

// Notes returns the notes in the order in which they came.
func (l *Log) Notes() []string { return append([]string{}, l.notes...) }

// Warnings returns the warnings, each with the first place that it applies to.
func (l *Log) Warnings() []string {
	lines := []string{}
	for _, w := range l.warnings {
		line := w.text
		if w.first.File != "" {
			line = w.first.String() + ": " + line
		}
		if w.count > 1 {
			line += fmt.Sprintf(" (and %d more like it)", w.count-1)
		}
		lines = append(lines, line)
	}
	if l.leftOut > 0 {
		lines = append(lines, fmt.Sprintf("%d more warnings are not shown", l.leftOut))
	}
	return lines
}

// CutShort is the warning for what a killed writer leaves at the end of a file.
const CutShort = "the last line is cut short, and was skipped"
