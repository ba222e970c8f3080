package benchfile

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
)

// configKeys are the configuration lines that are read and written, in the order
// that go test prints them. Benchmarks print many other "key: value" lines, and
// benchstat would make a separate table for each value.
var configKeys = [...]string{"goos", "goarch", "pkg", "cpu", "corpus"}

// A Config says where a result was measured. Its keys are goos, goarch, pkg, cpu
// and corpus. An empty value is the same as none.
type Config map[string]string

// A Value is one measurement of a run, such as 1250 ns/op.
type Value struct {
	Amount float64
	Unit   string
}

// A Writer builds a file in Go's benchmark format, which benchstat reads. Unlike
// benchfmt's writer, it prints values as go test does, with tabs and no exponent,
// because people's scripts expect that. The zero value is ready to use.
type Writer struct {
	text   []byte
	config [len(configKeys)]string // the values in force at the end of text
}

// Add appends one run of the named benchmark, after the configuration lines that
// differ from those of the run before. The name starts with "Benchmark". A run
// without values is left out, since the format cannot hold it.
func (w *Writer) Add(config Config, name string, iters int, values []Value) {
	if len(values) == 0 {
		return
	}
	for i, key := range configKeys {
		if value := config[key]; value != w.config[i] {
			w.text, w.config[i] = fmt.Appendln(w.text, strings.TrimSpace(key+": "+value)), value
		}
	}
	w.text = fmt.Appendf(w.text, "%s\t%d", name, iters)
	for _, v := range values {
		w.text = fmt.Appendf(w.text, "\t%s %s", strconv.FormatFloat(v.Amount, 'f', -1, 64), v.Unit)
	}
	w.text = append(w.text, '\n')
}

// Declare appends a line that says whether higher or lower values of unit are better.
func (w *Writer) Declare(unit string, higherIsBetter bool) {
	direction := "lower"
	if higherIsBetter {
		direction = "higher"
	}
	w.text = fmt.Appendf(w.text, "Unit %s better=%s\n", unit, direction)
}

// Bytes returns the file so far.
func (w *Writer) Bytes() []byte { return w.text }

// WithProcs returns name as go test prints it on this machine: followed by
// -GOMAXPROCS, unless that is 1.
func WithProcs(name string) string {
	if procs := runtime.GOMAXPROCS(0); procs > 1 {
		return name + "-" + strconv.Itoa(procs)
	}
	return name
}
