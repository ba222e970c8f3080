package suite

import (
	"bytes"
	"fmt"
	"io"
	"runtime"

	"github.com/loopbench/loopbench/internal/corpus"
)

// benchPackage is where "go test" finds the same cases. Results carry its name,
// so that those from either source can be compared.
const benchPackage = "github.com/loopbench/loopbench/bench"

// WriteCorpus writes the configuration line that names the corpus, and the note
// on it if there is one. The note is not configuration: its capital keeps
// benchstat from parting results by it.
func WriteCorpus(w io.Writer, source *corpus.Corpus, note string) {
	fmt.Fprintf(w, "corpus: %s\n", source.Hash())
	if note != "" {
		fmt.Fprintf(w, "Note: the corpus was %s.\n", note)
	}
}

// Format returns results as "go test -bench" prints them.
func Format(results []Result, source *corpus.Corpus, note string) []byte {
	var b bytes.Buffer
	WriteCorpus(&b, source, note)
	fmt.Fprintf(&b, "goos: %s\ngoarch: %s\npkg: %s\n", runtime.GOOS, runtime.GOARCH, benchPackage)
	if cpu := CPU(); cpu != "" {
		fmt.Fprintf(&b, "cpu: %s\n", cpu)
	}
	suffix := ""
	if procs := runtime.GOMAXPROCS(0); procs > 1 {
		suffix = fmt.Sprint("-", procs)
	}
	for _, r := range results {
		for _, s := range r.Samples {
			fmt.Fprintf(&b, "%s%s\t%s\t%s\n", r.Name(), suffix, s.String(), s.MemString())
		}
	}
	return b.Bytes()
}
