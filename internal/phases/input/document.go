package input

import (
	"errors"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
	"github.com/loopbench/loopbench/internal/phases/table"
	"github.com/loopbench/loopbench/internal/phases/trace"
)

// A document is a file of JSON values, one after another.
type document struct {
	s      *jsonscan.Scanner
	file   string
	log    *round.Log
	table  *table.Table
	traces *trace.Set

	format string
	spans  int
	// lastLine is where the last whole member of an object starts.
	lastLine int
	spare    [][]jsonscan.Field // for reuse
}

// A placed error already names its file and line.
type placed struct{ error }

func (p placed) Unwrap() error { return p.error }

func asPlaced(err error) error {
	if err == nil {
		return nil
	}
	return placed{err}
}

func (d *document) at(line int) round.Place { return round.Place{File: d.file, Line: line} }

// read reads every value, the first of which is on line start.
func (d *document) read(start int) error {
	values, oneLineEach := 0, true
	for {
		c, ok := d.s.Peek()
		line := d.s.Line()
		if !ok {
			if err := d.s.Err(); err != nil {
				return d.at(line).Errorf("%w", err)
			}
			return nil
		}
		var err error
		wereLines := values > 0 && oneLineEach
		if c == '{' || c == '[' && startsRecord(d.s.Ahead(256)) {
			err = d.value(d.s, setting{expected: true, top: true})
			if errors.Is(err, jsonscan.ErrCut) && values > 0 {
				return d.cutShort(line, oneLineEach)
			}
			values, oneLineEach = values+1, oneLineEach && d.s.Line() == line
		} else {
			err = d.skipText(line < start)
		}
		if p, ok := errors.AsType[placed](err); ok {
			return p.error
		}
		if err != nil {
			// A line that is cut in two shows as an error on the next.
			if wereLines && d.s.Line() > line {
				return d.at(line).Errorf("the record that starts here is broken: line %d: %w", d.s.Line(), err)
			}
			return d.at(d.s.Line()).Errorf("%w", err)
		}
	}
}

// cutShort deals with a last value that has no end, and starts on the given line.
func (d *document) cutShort(line int, oneLineEach bool) error {
	// A line that is cut after a colon takes the next for its value.
	if oneLineEach && d.lastLine > line {
		return d.at(line).Errorf("the line is cut short, and is not the last: mend it or remove it")
	}
	d.log.Warn(d.at(line), round.CutShort)
	return nil
}

// skipText passes over what stands between values and is not one.
func (d *document) skipText(aboveFirst bool) error {
	at, ahead := d.at(d.s.Line()), d.s.Ahead(20)
	for _, filler := range []string{",", "\x00", "\x1a", "\x1e", "\ufeff"} {
		if strings.HasPrefix(ahead, filler) {
			d.s.Discard(len(filler))
			return nil
		}
	}
	switch {
	case strings.HasPrefix(ahead, "```"): // Pasted from Markdown.
	case aboveFirst:
		d.log.Warn(at, "skipped a line above the first record")
	case strings.HasPrefix(ahead, "#"), strings.HasPrefix(ahead, "//"):
		d.log.Warn(at, "skipped a comment")
	case d.spans > 0: // A program's own output, around that of a stdout exporter.
		d.log.Warn(at, "skipped a line that is not JSON")
	default:
		found, _, _ := strings.Cut(ahead, "\n")
		return &jsonscan.SyntaxError{Found: strings.TrimSpace(found), Want: "an object: mend the line or remove it"}
	}
	return d.s.SkipLine()
}
