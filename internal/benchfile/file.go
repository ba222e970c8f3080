// Package benchfile reads the output of "go test -bench" as people save it, and
// fits how a benchmark's cost grows with its size.
//
// Saved output is rarely the clean format that benchfmt reads. It comes from
// -json, from a CI log with a time before each line, or from benchmarks that
// print in the middle of their own result. This package restores the lines and
// leaves the numbers to benchfmt.
//
// It also keeps what benchfmt passes over: a benchmark that failed must not
// look like one that was never there.
package benchfile

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"

	"github.com/loopbench/loopbench/internal/textfile"
)

const maxFileSize = 256 << 20

// An ID tells one benchmark from all others.
type ID struct {
	Package string // the import path, or "" if the input does not say
	Name    string // as printed: "BenchmarkJoin/msgs=64-8"
}

// A Benchmark holds every run of one benchmark.
type Benchmark struct {
	ID
	Config  Config               // at the first run; shared with other benchmarks
	Units   []string             // as printed, such as "ns/op", in order of appearance
	Samples map[string][]float64 // by unit, in order of appearance
	Iters   []int                // of each run
}

// A Failure is a benchmark that failed, panicked or was killed. Its Name is
// empty if the package failed outside any benchmark, as when it does not build.
// Go prints some failures without the -N suffix.
type Failure struct {
	ID
	Message string // the first lines of what it said, if anything
	Line    int
}

// A File is the content of one saved output.
type File struct {
	Name       string
	Benchmarks []*Benchmark // in order of first appearance
	Failures   []Failure
	Skipped    []ID
	Warnings   []string // "file:line: cause", for lines that look like results and are not

	byID   map[ID]*Benchmark
	config map[string][]string
	units  benchfmt.UnitMetadataMap
	text   Writer
}

// Read reads the file at path, which may be gzipped or in UTF-16. The path "-"
// means stdin. A file that holds no benchmark is not an error here.
func Read(path string, stdin io.Reader) (*File, error) {
	text, err := textfile.Read(path, stdin, maxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(textfile.Name(path), text), nil
}

// Find returns the benchmark with the given ID, or nil.
func (f *File) Find(id ID) *Benchmark { return f.byID[id] }

// Config returns each value that a configuration key (goos, goarch, pkg, cpu or
// corpus) had for some result, in order of appearance.
func (f *File) Config(key string) []string { return f.config[key] }

// Text returns the results in the clean format that benchstat reads.
func (f *File) Text() []byte { return f.text.Bytes() }

// Better returns +1 if more of unit is better, -1 if less is, and 0 if nothing
// says. A "Unit" line in the file comes first. Without one, a rate ("/s") should
// be high, and a time or an amount of memory should be low.
func (f *File) Better(unit string) int {
	if better := f.units.GetBetter(unit); better != 0 || f.units.Get(unit, "better") != nil {
		return better
	}
	top, per, _ := strings.Cut(unit, "/")
	switch top = top[strings.LastIndexAny(top, "-_")+1:]; {
	case per == "s" || per == "sec":
		return +1
	case slices.Contains([]string{"ns", "us", "µs", "ms", "sec", "B", "bytes", "allocs"}, top):
		return -1
	}
	return 0
}

// Assumption returns what the file says of how unit's values are distributed.
func (f *File) Assumption(unit string) benchmath.Assumption { return f.units.GetAssumption(unit) }
