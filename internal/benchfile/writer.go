package benchfile

import (
	"bytes"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// configKeys are the configuration lines that are read and written, in the order
// that go test prints them. Benchmarks print many other "key: value" lines, and
// benchstat would make a separate table for each value.
var configKeys = []string{"goos", "goarch", "pkg", "cpu", "corpus"}

// A Config says where a result was measured. Its keys are goos, goarch, pkg, cpu
// and corpus. An empty value is the same as none.
type Config map[string]string

// A Value is one measurement of a run, such as 1250 ns/op.
type Value struct {
	Amount float64
	Unit   string
}

// A Writer builds a file in Go's benchmark format, which benchstat reads.
// The zero value is ready to use. A Writer must not be copied after its first use.
type Writer struct {
	text   bytes.Buffer
	writer *benchfmt.Writer
}

// Add appends one run of the named benchmark, after the configuration lines that
// differ from those of the run before. The name starts with "Benchmark". A run
// without values is left out, since the format cannot hold it.
func (w *Writer) Add(config Config, name string, iters int, values []Value) {
	if len(values) == 0 {
		return
	}
	result := &benchfmt.Result{Name: benchfmt.Name(strings.TrimPrefix(name, "Benchmark")), Iters: iters}
	for _, key := range configKeys {
		if value := config[key]; value != "" {
			result.Config = append(result.Config, benchfmt.Config{Key: key, Value: []byte(value), File: true})
		}
	}
	for _, v := range values {
		result.Values = append(result.Values, benchfmt.Value{Value: v.Amount, Unit: v.Unit})
	}
	w.write(result)
}

func (w *Writer) write(record benchfmt.Record) {
	if w.writer == nil {
		w.writer = benchfmt.NewWriter(&w.text)
	}
	_ = w.writer.Write(record) // Writing to a buffer cannot fail.
}

// Bytes returns the file so far.
func (w *Writer) Bytes() []byte { return w.text.Bytes() }

// WithProcs returns name as go test prints it on this machine: followed by
// -GOMAXPROCS, unless that is 1.
func WithProcs(name string) string {
	if procs := runtime.GOMAXPROCS(0); procs > 1 {
		return name + "-" + strconv.Itoa(procs)
	}
	return name
}
