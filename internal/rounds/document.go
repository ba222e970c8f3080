package rounds

import (
	"errors"
	"fmt"
	"strings"

	"github.com/loopbench/loopbench/internal/rounds/record"
	"github.com/loopbench/loopbench/internal/rounds/round"
)

// A document reads a file of JSON values, which follow one another.
type document struct {
	*reader
	// lastMemberLine is where the last complete member of an object starts.
	lastMemberLine int
	// These are reused from one object to the next.
	spareFields [][]record.Field
	row         []record.Cell
}

// startsRecord tells an object or an array of them from a line such as "[INFO] ready".
func startsRecord(text string) bool {
	if !record.IsArray(text) {
		return record.IsObject(text)
	}
	rest := strings.TrimLeft(text[1:], " \t\r\n")
	return rest == "" || strings.IndexByte("{[]", rest[0]) >= 0
}

// read reads every top-level value, the first of which is on line start.
func (d *document) read(in *record.Decoder, start int) error {
	values, oneLineEach := 0, true
	for in.More() {
		var err error
		line, isJSONLines := in.Line(), values > 0 && oneLineEach
		if startsRecord(in.Peek(lookAhead)) {
			err = d.topValue(in)
			if errors.Is(err, record.ErrTruncated) && values > 0 {
				return d.truncated(line, isJSONLines)
			}
			values, oneLineEach = values+1, oneLineEach && in.Line() == line
		} else {
			err = d.skipText(in, line < start)
		}
		switch _, hasPlace := errors.AsType[*round.Error](err); {
		case err == nil:
		case hasPlace:
			return err
		case isJSONLines && in.Line() > line: // A line that is cut in two shows as an error on the next.
			return d.file.Errorf(line, "the record that starts here is broken: line %d: %w", in.Line(), err)
		default:
			return d.file.Errorf(in.Line(), "%w", err)
		}
	}
	if err := in.Err(); err != nil {
		return d.file.Errorf(in.Line(), "%w", err)
	}
	return nil
}

// topValue reads a top-level object or array. The lines of a span file skip the
// search for records, which would find each of them to be one row.
func (d *document) topValue(in *record.Decoder) error {
	if in.Peek(len(spanLineStart)) == spanLineStart {
		var length int
		if d.row, length = in.PeekPlain(d.row[:0]); length > 0 && d.spanFile.isSurelyRow(d.row) {
			in.Discard(length)
			return d.addRow(d.row)
		}
	}
	return d.value(in, position{expected: true, top: true})
}

// truncated handles a last value that starts on the given line and has no end.
func (d *document) truncated(line int, isJSONLines bool) error {
	// If a line is cut after a colon, the next line is parsed as the missing value.
	if isJSONLines && d.lastMemberLine > line {
		return d.file.Errorf(line, "the line is cut short, and is not the last: mend it or remove it")
	}
	d.file.Warn(line, round.TruncatedWarning)
	return nil
}

// separators may stand between values: a comma, a NUL, the end-of-file mark of
// DOS, the record separator of RFC 7464, and the byte order mark of a joined file.
var separators = []string{",", "\x00", "\x1a", "\x1e", "\ufeff"}

// skipText passes over text between values, or returns an error if it may be a damaged record.
func (d *document) skipText(in *record.Decoder, aboveFirst bool) error {
	text := in.Peek(20)
	for _, separator := range separators {
		if strings.HasPrefix(text, separator) {
			in.Discard(len(separator))
			return nil
		}
	}
	switch {
	case strings.HasPrefix(text, "```"): // The file was pasted from Markdown.
	case aboveFirst:
		d.file.Warn(in.Line(), "skipped a line above the first record")
	case strings.HasPrefix(text, "#"), strings.HasPrefix(text, "//"):
		d.file.Warn(in.Line(), "skipped a comment")
	case d.traceSpans > 0: // A stdout exporter shares its stream with the program's own output.
		d.file.Warn(in.Line(), "skipped a line that is not JSON")
	default:
		found, _, _ := strings.Cut(text, "\n")
		return fmt.Errorf("invalid JSON: found %q, want an object: mend the line or remove it",
			strings.TrimSpace(found))
	}
	return in.DiscardLine()
}
