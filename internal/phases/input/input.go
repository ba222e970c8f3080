// Package input recognises what a file holds by its content, and hands it to
// the reader of tables or of traces.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
	"github.com/loopbench/loopbench/internal/phases/table"
	"github.com/loopbench/loopbench/internal/phases/trace"
)

// A Reader reads any number of files as one set of runs.
type Reader struct {
	cfg    table.Config
	traces trace.Set
	files  int
}

// NewReader returns a reader that passes each round to emit. unit is that of
// bare numbers and decimal is the decimal mark; either may be zero.
func NewReader(unit round.Unit, decimal byte, log *round.Log, emit func(*round.Round)) *Reader {
	r := &Reader{
		cfg:    table.Config{Unit: unit, Decimal: decimal, Log: log},
		traces: trace.Set{Unit: unit, Log: log, PhaseNamed: table.PhaseNamed},
	}
	r.cfg.Emit = func(rd *round.Round) {
		if rd.Source >= 0 {
			rd.Source = r.files - 1
		}
		emit(rd)
	}
	return r
}

// How much of a file is searched for its first record or its header.
const (
	headBytes = 64 << 10
	headLines = 50
)

// Read reads the UTF-8 text of one file, and returns the name of its format and
// how many rows or spans it has. The Source of its rounds is the number of
// files read before it.
func (r *Reader) Read(name string, text io.Reader) (format string, records int, err error) {
	r.files++
	r.cfg.File = name
	whole := round.Place{File: name}
	in := bufio.NewReaderSize(text, headBytes)
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", 0, whole.Errorf("%w", err)
	}
	if len(bytes.TrimSpace(head)) == 0 && len(head) < headBytes {
		return "", 0, round.Place{File: name, Line: 1}.Errorf("the file is empty")
	}
	// Old Macs, and spreadsheets on them, end lines with a carriage return alone.
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		in = bufio.NewReaderSize(returnsAsFeeds{in}, headBytes)
		head, _ = in.Peek(headBytes) // It has been read once.
	}
	lines := firstLines(string(head))
	t, spansBefore := table.New(r.cfg), r.traces.Len()
	if start := firstJSONLine(lines); start > 0 {
		d := document{s: jsonscan.New(in), file: name, log: r.cfg.Log, table: t, traces: &r.traces, format: "JSON timers"}
		err = d.read(start)
		format = d.format
	} else if header, ok := table.FindHeader(lines); ok {
		format, err = "CSV timers", t.ReadCSV(in, header)
	} else {
		return "", 0, unrecognised(name, head, in)
	}
	// An error in a row that was held back comes earlier in the file.
	if closeErr := t.Close(); closeErr != nil {
		err = closeErr
	}
	spans := r.traces.Len() - spansBefore
	if err == nil && spans == 0 {
		if err = t.CheckTimed(); t.IsSpanFile() {
			format = "span file"
		}
	}
	return format, spans + t.Rows(), err
}

// Finish emits the rounds of the traces, which may have spans in every file.
// Their Source is negative.
func (r *Reader) Finish() { r.traces.Rounds(r.cfg.Emit) }

// firstLines splits off the first lines, not counting blank ones towards the limit.
func firstLines(head string) []string {
	var lines []string
	filled := 0
	for line := range strings.Lines(head) {
		lines = append(lines, line)
		if strings.TrimSpace(line) != "" {
			if filled++; filled == headLines {
				break
			}
		}
	}
	return lines
}

// firstJSONLine returns the number of the first line that starts a JSON record,
// or 0. A file that starts with nothing but space is left to the JSON reader.
func firstJSONLine(lines []string) int {
	blank := true
	for i, line := range lines {
		if line = strings.TrimLeft(line, " \t\r\n"); startsRecord(line) {
			return i + 1
		}
		blank = blank && line == ""
	}
	if blank {
		return 1
	}
	return 0
}

// startsRecord tells an object or an array of them from a line such as "[INFO] ready".
func startsRecord(text string) bool {
	if !jsonscan.IsArray(text) {
		return jsonscan.IsObject(text)
	}
	rest := strings.TrimLeft(text[1:], " \t\r\n")
	return rest == "" || strings.IndexByte("{[]", rest[0]) >= 0
}

func unrecognised(name string, head []byte, in io.Reader) error {
	at := round.Place{File: name, Line: 1}
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return at.Errorf("this is a zip archive or a spreadsheet: unpack it, or save it as CSV")
	case bytes.IndexByte(head, 0) >= 0:
		return at.Errorf("this is not a text file: export a trace as JSON, and not as protobuf")
	case len(head) == headBytes && bytes.IndexByte(head, '\n') < 0:
		if err := jsonscan.New(in).SkipLine(); err != nil {
			return at.Errorf("%w", err)
		}
	}
	return at.Errorf("found neither JSON nor a CSV header that names a phase, such as round,build_ms,model_ms")
}

type returnsAsFeeds struct{ r io.Reader }

func (f returnsAsFeeds) Read(p []byte) (int, error) {
	n, err := f.r.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
