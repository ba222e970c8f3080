package bench

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/suite"
)

func BenchmarkRebuild(b *testing.B)        { runFamily(b) }
func BenchmarkEncode(b *testing.B)         { runFamily(b) }
func BenchmarkTokenCount(b *testing.B)     { runFamily(b) }
func BenchmarkTrim(b *testing.B)           { runFamily(b) }
func BenchmarkDecode(b *testing.B)         { runFamily(b) }
func BenchmarkLoop(b *testing.B)           { runFamily(b) }
func BenchmarkCacheBreakEven(b *testing.B) { runFamily(b) }

// runFamily runs the cases of the family that b is named for.
func runFamily(b *testing.B) {
	for _, c := range cases {
		if "Benchmark"+c.Family.Name == b.Name() {
			b.Run(c.SubName(), c.Benchmark)
		}
	}
}

func TestEveryFamilyHasABenchmarkFunction(t *testing.T) {
	source, err := os.ReadFile("bench_test.go")
	require.NoError(t, err)
	for _, family := range suite.Families {
		assert.Contains(t, string(source), "func Benchmark"+family.Name+"(")
	}
}

func TestTheScriptHasAColumnForEveryForm(t *testing.T) {
	script, err := os.ReadFile("../scripts/bench.sh")
	require.NoError(t, err)
	for _, c := range cases {
		line := regexp.MustCompile(`(?m)^` + c.Family.Name + ` ` + c.Family.Baseline + ` .*`).Find(script)
		assert.Contains(t, strings.Fields(string(line)), c.Impl(), "the line of %s, with its baseline first", c.Family.Name)
	}
}

func TestACorpusIsFoundFromTheRootOfTheRepository(t *testing.T) {
	assert.FileExists(t, locate("internal/corpus/testdata/chat.json"))
	assert.Equal(t, "absent.json", locate("absent.json"))
}
