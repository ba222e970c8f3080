package benchfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWriterRepeatsOnlyTheConfigurationThatChanged(t *testing.T) {
	var w Writer
	first := Config{"goos": "linux", "pkg": "a", "cpu": "", "corpus": "1f2e"}
	w.Add(first, "BenchmarkA-8", 10, []Value{{1234567.5, "ns/op"}, {3, "B/op"}})
	w.Add(first, "BenchmarkA-8", 10, []Value{{2, "ns/op"}})
	w.Add(Config{"pkg": "no values"}, "BenchmarkB", 1, nil)
	w.Add(Config{"goos": "linux", "pkg": "b"}, "BenchmarkA-8", 1, []Value{{0.25, "ns/op"}})
	assert.Equal(t, `goos: linux
pkg: a
corpus: 1f2e
BenchmarkA-8	10	1234567.5 ns/op	3 B/op
BenchmarkA-8	10	2 ns/op
pkg: b
corpus:
BenchmarkA-8	1	0.25 ns/op
`, string(w.Bytes()))

	f := Parse("f", w.Bytes())
	assert.Empty(t, f.Warnings)
	assert.Equal(t, []float64{1234567.5, 2}, f.Find(ID{"a", "BenchmarkA-8"}).Samples["ns/op"])
	assert.Equal(t, string(w.Bytes()), string(f.Text()))
}

func TestWriterUsesNoExponent(t *testing.T) {
	var w Writer
	w.Add(nil, "BenchmarkA", 1, []Value{{1.2e21, "ns/op"}, {2.5e-7, "hits/op"}})
	assert.Equal(t, "BenchmarkA\t1\t1200000000000000000000 ns/op\t0.00000025 hits/op\n", string(w.Bytes()))
}
