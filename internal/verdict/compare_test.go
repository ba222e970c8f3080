package verdict

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/realdata"
)

// saved returns count result lines, with 1% of noise.
func saved(name string, count int, value float64, unit string) string {
	random := rand.New(rand.NewPCG(math.Float64bits(value), uint64(len(name))))
	var text strings.Builder
	for range count {
		fmt.Fprintf(&text, "Benchmark%s-4 100 %g %s\n", name, value*(1+0.01*random.NormFloat64()), unit)
	}
	return text.String()
}

func curve(unit string, cost func(n float64) float64) (text string) {
	for name, n := range map[string]float64{"16": 16, "128": 128, "1k": 1000} {
		text += saved("F/n="+name, 10, cost(n), unit)
	}
	return text
}

func compareText(base, head string, p Policy) (*Result, error) {
	p.Thresholds = DefaultThresholds()
	return Compare(benchfile.Parse("old", []byte(base)), benchfile.Parse("new", []byte(head)), p)
}

func kindsOf(findings []Finding) (kinds []string) {
	for _, f := range findings {
		kinds = append(kinds, string(f.Kind)+" "+f.Benchmark)
	}
	return kinds
}

func TestCompareVerdicts(t *testing.T) {
	a := saved("A", 10, 100, "ns/op")
	const score = "Unit score better=higher\n"
	for _, c := range []struct {
		name, base, head string
		want             Verdict
		findings         []string
	}{
		{"same", a, saved("A", 10, 101, "ns/op"), Pass, nil},
		{"slower", a, saved("A", 10, 110, "ns/op"), Regression, []string{"time BenchmarkA"}},
		{"faster, and a new one", a, saved("A", 10, 50, "ns/op") + saved("B", 10, 1, "ns/op"), Pass, nil},
		{"too few", saved("A", 3, 100, "ns/op"), saved("A", 3, 900, "ns/op"), Inconclusive, nil},
		{"missing", a + saved("B", 10, 1, "ns/op"), a, Regression, []string{"missing BenchmarkB"}},
		{"failed", a, "--- FAIL: BenchmarkA\n    a_test.go:1: no\nFAIL\n", Regression, []string{"failed BenchmarkA"}},
		{"a rate rose", saved("A", 10, 100, "MB/s"), saved("A", 10, 150, "MB/s"), Pass, nil},
		{"a rate fell", saved("A", 10, 100, "req/s"), saved("A", 10, 80, "req/s"), Regression, []string{"time BenchmarkA"}},
		{"a score fell", score + saved("A", 10, 9, "score"), score + saved("A", 10, 7, "score"), Regression, []string{"metric BenchmarkA"}},
		{"an unknown unit", saved("A", 10, 9, "things"), saved("A", 10, 90, "things"), Pass, nil},
		{"bytes from zero", saved("A", 10, 0, "B/op"), saved("A", 10, 128, "B/op"), Regression, []string{"bytes BenchmarkA"}},
		{"another core count", a, strings.ReplaceAll(a, "-4 ", "-16 "), Pass, nil},
		{"one name in two packages", "pkg: x\n" + a + "pkg: y\n" + saved("A", 10, 900, "ns/op"), "pkg: y\n" + saved("A", 10, 900, "ns/op") + "pkg: x\n" + a, Pass, nil},
	} {
		r, err := compareText(c.base, c.head, Policy{})
		require.NoError(t, err, c.name)
		assert.Equal(t, c.want, r.Verdict, c.name)
		assert.Equal(t, c.findings, kindsOf(r.Findings), c.name)
		assert.Contains(t, r.Warnings, unpairedWarning, c.name)
	}
}

func TestCompareRefusals(t *testing.T) {
	a := saved("A", 10, 100, "ns/op")
	for want, files := range map[string][2]string{
		"new holds no benchmark result": {a, ""},
		"old holds failures":            {"--- FAIL: BenchmarkA\n", a},
		"no benchmark in common":        {a, saved("B", 10, 100, "ns/op")},
		"--ignore cpu":                  {"cpu: x\n" + a, "cpu: y\n" + a},
		"--ignore corpus":               {"corpus: x\n" + a, "corpus: y\n" + a},
	} {
		_, err := compareText(files[0], files[1], Policy{})
		assert.ErrorContains(t, err, want)
	}
	r, err := compareText("cpu: x\ncorpus: x\n"+a, "cpu: y\ncorpus: y\n"+a, Policy{IgnoreCPU: true, IgnoreCorpus: true})
	require.NoError(t, err)
	assert.Len(t, r.Warnings, 3)
}

func TestGrowthIsJudgedAgainstTheBase(t *testing.T) {
	linear := func(n float64) float64 { return 100 * n }
	square := func(n float64) float64 { return n * n }
	for _, c := range []struct {
		name, unit string
		base, head func(float64) float64
		want       string
	}{
		{"quadratic", "ns/op", linear, square, "was about N^1.0, now about N^2.0"},
		{"quadratic, and not yet slower", "ns/op", linear, func(n float64) float64 { return n * n / 100 }, "was about N^1.0, now about N^2.0"},
		{"quadratic bytes", "B/op", linear, square, "was about N^1.0, now about N^2.0, in bytes allocated"},
		{"quadratic before", "ns/op", square, func(n float64) float64 { return 2 * n * n }, ""},
		{"a fixed cost gone from a quadratic", "ns/op", func(n float64) float64 { return 1e5 + n*n }, square, ""},
		{"a large fixed cost gone from a quadratic", "ns/op", func(n float64) float64 { return 1e9 + 2*n*n }, square, ""},
		{"constant before, and not yet slower", "ns/op", func(float64) float64 { return 2e6 }, square, "was about N^0.0, now about N^2.0"},
		{"a fixed cost gone", "ns/op", func(n float64) float64 { return 1e5 + 100*n }, linear, ""},
	} {
		r, err := compareText(curve(c.unit, c.base), curve(c.unit, c.head), Policy{})
		require.NoError(t, err)
		require.Len(t, r.Growth, 1, c.name)
		got := ""
		if len(r.Findings) > 0 && r.Findings[0].Kind == KindGrowth {
			got = r.Findings[0].Summary
		}
		assert.Equal(t, c.want, got, c.name)
	}
}

func TestASleepIsOneFindingInWallTime(t *testing.T) {
	r, err := compareText(
		saved("A", 10, 100, UnitCPU)+saved("A", 10, 100, UnitWall),
		saved("A", 10, 150, UnitCPU)+saved("A", 10, 9000, UnitWall), Policy{})
	require.NoError(t, err)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, UnitWall, r.Findings[0].Change.Unit)
}

func TestAllowAcceptsAndStillShows(t *testing.T) {
	files := func(value float64) string {
		return "pkg: x/json\n" + saved("A", 10, value, "ns/op") + "pkg: x/xml\n" + saved("A", 10, value, "ns/op")
	}
	for pattern, allowed := range map[string]int{"^BenchmarkA$": 2, `json\.BenchmarkA`: 1, "json": 0} {
		r, err := compareText(files(100), files(200), Policy{Allow: []*regexp.Regexp{regexp.MustCompile(pattern)}})
		require.NoError(t, err)
		assert.Len(t, r.Allowed, allowed, pattern)
		assert.Len(t, r.Findings, 2-allowed, pattern)
	}
}

func TestCompareReadsRealFiles(t *testing.T) {
	paths, _ := filepath.Glob(realdata.Path(t, "benchfiles/*"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		base, err := benchfile.Read(path, nil)
		require.NoError(t, err)
		head, _ := benchfile.Read(path, nil)
		r, err := Compare(base, head, Policy{Thresholds: DefaultThresholds()})
		if len(base.Benchmarks) == 0 {
			assert.Error(t, err, path)
			continue
		}
		require.NoError(t, err, path)
		assert.Len(t, r.Benchmarks, len(base.Benchmarks), path)
		assert.Len(t, r.Findings, len(head.Failures), path)
	}
}

func FuzzCompare(f *testing.F) {
	f.Add(saved("A", 4, 1e-300, "ns/op"), saved("A", 4, 1e300, "ns/op"))
	f.Add("BenchmarkA/1 1 -1e308 B/op\nBenchmarkA/9 1 0 ns/op\n", "BenchmarkA/1 1 1e308 B/op\nBenchmarkA/9 1 NaN ns/op\n")
	f.Add("BenchmarkA 1 1e308 B/op\nBenchmarkA 1 -1e308 B/op\n", "BenchmarkA 1 1e308 B/op\nBenchmarkA 1 -1e308 B/op\n")
	f.Fuzz(func(t *testing.T, base, head string) {
		if r, err := compareText(base, head, Policy{}); err == nil {
			_, err = json.Marshal(r)
			assert.NoError(t, err)
		}
	})
}
