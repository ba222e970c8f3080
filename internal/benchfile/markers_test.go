package benchfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFailureTextHasNoMarkers(t *testing.T) {
	// As Go 1.27 prints it under -test.v=test2json.
	f := Parse("new.txt", []byte("\x16=== RUN   BenchmarkOK\nBenchmarkOK\nBenchmarkOK-2 \t1\t87 ns/op\n\x16=== NAME  \n"+
		"\x16=== RUN   BenchmarkBad\nBenchmarkBad\n\x0f    m_test.go:4: one\n        two \x1b\x1b[31mred\x1b\x1b[0m\x1b\x0e\x0e\n"+
		"\x16--- FAIL: BenchmarkBad\n\x16FAIL\n"))
	assert.Len(t, f.Benchmarks, 1)
	require.Len(t, f.Failures, 1)
	assert.Equal(t, "m_test.go:4: one\ntwo red", f.Failures[0].Message)
}
