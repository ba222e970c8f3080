package suite

import (
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/corpus"
)

// benchPackage is where "go test" finds the same cases. Results carry its name,
// so that results from "loopbench run" and from "go test" can be compared.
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

// format returns the samples in Go's benchmark format.
func format(measured []measurement, cpu string, source CorpusInfo) []byte {
	config := benchfile.Config{
		"goos": runtime.GOOS, "goarch": runtime.GOARCH, "pkg": benchPackage, "cpu": cpu, "corpus": source.Hash,
	}
	var w benchfile.Writer
	for _, m := range measured {
		for _, s := range m.samples {
			w.Add(config, benchfile.WithProcs(m.Name()), s.N, values(s))
		}
	}
	return append([]byte(noteLine(source.Note)), w.Bytes()...)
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
