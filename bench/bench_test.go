package bench

import (
	"os"
	"strings"
	"testing"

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
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range suite.Families {
		if want := "func Benchmark" + family.Name + "("; !strings.Contains(string(source), want) {
			t.Errorf("bench_test.go lacks %sb *testing.B) { runFamily(b) }", want)
		}
	}
}
