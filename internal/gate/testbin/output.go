package testbin

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxLine     = 64 << 10 // only the end of a longer line is read
	excerptSize = 24       // lines
	excerptLine = 300      // bytes
)

// An output takes all that a test binary prints, in bounded memory, however
// much the benchmark itself prints.
type output struct {
	onLine func(line string)

	partial []byte
	recent  []string
	crashed bool // recent holds the start of a stack dump, which says the most
}

func (o *output) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		o.partial = append(o.partial, piece...)
		if len(o.partial) > 2*maxLine {
			o.partial = append(o.partial[:0], o.partial[len(o.partial)-maxLine:]...)
		}
		if piece[len(piece)-1] == '\n' {
			o.flush()
		}
	}
	return len(p), nil
}

func (o *output) flush() {
	line := strings.TrimRight(string(o.partial), "\r\n")
	o.partial = o.partial[:0]
	if line == "" {
		return
	}
	if !o.crashed && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")) {
		o.crashed, o.recent = true, o.recent[max(len(o.recent)-2, 0):]
	}
	if len(o.recent) == excerptSize && !o.crashed {
		o.recent = o.recent[1:]
	}
	if len(o.recent) < excerptSize && !isChatter(line) {
		o.recent = append(o.recent, strings.ToValidUTF8(strings.ReplaceAll(line[:min(len(line), excerptLine)], marker, ""), ""))
	}
	o.onLine(line)
}

// isChatter reports whether a line is one that every run prints.
func isChatter(line string) bool {
	return slices.ContainsFunc([]string{"goos: ", "goarch: ", "pkg: ", "cpu: ", "corpus: ", marker + "=== ", marker + "FAIL", marker + "PASS"},
		func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

// excerpt returns the last lines, or the first of a crash, and forgets them.
func (o *output) excerpt() string {
	text := strings.Join(o.recent, "\n")
	o.recent = nil
	return text
}

// A Value is one measurement in a result line.
type Value struct {
	Unit   string
	Amount float64
}

// parseResult reads a result line from its end, since whatever the benchmark
// printed may stand in place of its start. Under -benchmem the end is known.
func parseResult(line string) (values []Value, ok bool) {
	if !strings.HasSuffix(line, " allocs/op") {
		return nil, false
	}
	fields := strings.Split(line, "\t")
	for _, field := range slices.Backward(fields[1:]) {
		number, unit, _ := strings.Cut(strings.TrimSpace(field), " ")
		amount, err := strconv.ParseFloat(number, 64)
		if err != nil || unit == "" || strings.Contains(unit, " ") {
			break
		}
		if !math.IsNaN(amount) && !math.IsInf(amount, 0) {
			values = append(values, Value{unit, amount})
		}
	}
	slices.Reverse(values)
	return values, len(values) >= 2 && values[len(values)-2].Unit == "B/op"
}
