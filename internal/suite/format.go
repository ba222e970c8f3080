package suite

import (
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/provenance"
)

// benchPackage is where "go test" finds the same cases. Results carry its name,
// so that those from either source can be compared.
const benchPackage = "github.com/loopbench/loopbench/bench"

// WriteCorpus writes the configuration line that names the corpus, and the note
// on it if there is one.
func WriteCorpus(w io.Writer, source *corpus.Corpus, note string) {
	fmt.Fprintf(w, "corpus: %s\n%s", source.Hash(), noteLine(note))
}

// noteLine starts with a capital letter, so that benchstat does not take it for
// configuration and group results by it.
func noteLine(note string) string {
	if note == "" {
		return ""
	}
	return "Note: the corpus was " + note + ".\n"
}

// Format returns results in Go's benchmark format.
func Format(results []Result, source *corpus.Corpus, note string) []byte {
	config := benchfile.Config{
		"goos": runtime.GOOS, "goarch": runtime.GOARCH, "pkg": benchPackage, "cpu": provenance.CPU(), "corpus": source.Hash(),
	}
	var w benchfile.Writer
	for _, r := range results {
		for _, s := range r.Samples {
			w.Add(config, benchfile.WithProcs(r.Name()), s.N, values(s))
		}
	}
	return append([]byte(noteLine(note)), w.Bytes()...)
}

// values returns what "go test -benchmem" prints of a sample.
func values(s testing.BenchmarkResult) []benchfile.Value {
	return []benchfile.Value{
		{Amount: float64(s.T) / float64(s.N), Unit: "ns/op"},
		{Amount: s.Extra[perTurn], Unit: perTurn},
		{Amount: float64(s.AllocedBytesPerOp()), Unit: "B/op"},
		{Amount: float64(s.AllocsPerOp()), Unit: "allocs/op"},
	}
}
