package gate

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/gate/gittest"
	"github.com/loopbench/loopbench/internal/verdict"
)

const goMod = "module example.com/m\n\ngo 1.24\n"

// runGate also checks that the run changes nothing in the repository.
func runGate(t *testing.T, git gittest.Repo, o Options) (*verdict.Result, error) {
	t.Helper()
	o.Dir, o.Packages, o.Thresholds, o.Progress = git.Dir, []string{"./..."}, verdict.DefaultThresholds(), io.Discard
	before := git.Snapshot()
	r, err := Run(t.Context(), o)
	assert.Equal(t, before, git.Snapshot())
	return r, err
}

func TestPlantedQuadratic(t *testing.T) {
	t.Parallel()
	const library = `package m

func Count(ids []int) (n int) {
	for i := range ids {
		n += weigh(ids[:i+1])
	}
	return n
}

func weigh(ids []int) (sum int) {
	for _, id := range ids[len(ids)-1:] { sum = 31*sum + id }
	return sum
}
`
	git := gittest.New(t, map[string]string{"svc/go.mod": goMod, "svc/m.go": library, "svc/m_test.go": `package m

import ("fmt"; "testing")

func BenchmarkCount(b *testing.B) {
	for _, n := range []int{64, 2048} {
		ids := make([]int, n)
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) { for b.Loop() { Count(ids) } })
	}
}
`})
	git.Write(map[string]string{"svc/m.go": strings.Replace(library, "ids[len(ids)-1:]", "ids", 1)})
	r, err := runGate(t, git, Options{})
	require.NoError(t, err)

	require.Equal(t, verdict.Regression, r.Verdict)
	f := r.Findings[0]
	require.Equal(t, verdict.KindGrowth, f.Kind, r.Findings)
	assert.Equal(t, verdict.ID{Benchmark: "BenchmarkCount/n=2048", Package: "example.com/m"}, f.ID)
	assert.InDelta(t, 1, f.Growth.Head-f.Growth.Base, 0.5)
	assert.Equal(t, []any{"example.com/m.weigh", "svc/m.go", 11}, []any{f.Culprit, f.File, f.Line})
	assert.Contains(t, string(r.Flames[f.Flame]), "weigh")
	assert.True(t, r.Head.Dirty)
	assertAgreesWithBenchstat(t, r)
}

// assertAgreesWithBenchstat gives the saved samples to benchstat, and compares
// every median and every change that it prints with ours.
func assertAgreesWithBenchstat(t *testing.T, r *verdict.Result) {
	base, head := filepath.Join(t.TempDir(), verdict.BaseFile), filepath.Join(t.TempDir(), verdict.HeadFile)
	require.NoError(t, os.WriteFile(base, r.Base.Samples, 0o666))
	require.NoError(t, os.WriteFile(head, r.Head.Samples, 0o666))
	out, err := exec.Command("go", "tool", "benchstat", "-format=csv", "-alpha=1", base, head).Output()
	require.NoError(t, err)
	table := csv.NewReader(bytes.NewReader(out))
	table.FieldsPerRecord = -1
	rows, err := table.ReadAll()
	require.NoError(t, err)
	number := func(text string) float64 {
		v, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		require.NoError(t, err)
		return v
	}
	unit, scale, checked := "", 1.0, 0
	for _, row := range rows {
		if len(row) < 7 || row[0] == "geomean" {
			continue
		}
		if row[0] == "" {
			if unit, scale = strings.Replace(row[1], "sec/", "ns/", 1), 1; unit != row[1] {
				scale = 1e9
			}
			continue
		}
		name := "Benchmark" + row[0]
		i := slices.IndexFunc(r.Benchmarks, func(b verdict.Benchmark) bool { return name == b.Benchmark || strings.HasPrefix(name, b.Benchmark+"-") })
		require.GreaterOrEqual(t, i, 0, name)
		c := r.Benchmarks[i].Unit(unit)
		assert.InDelta(t, c.Base.Median, scale*number(row[1]), 1e-9*c.Base.Median, row)
		assert.InDelta(t, c.Head.Median, scale*number(row[3]), 1e-9*c.Head.Median, row)
		if row[5] != "~" {
			assert.InDelta(t, 100*c.Delta, number(row[5]), 0.0051, row)
		}
		checked++
	}
	assert.Equal(t, len(r.Benchmarks)*len(r.Benchmarks[0].Units), checked)
}

func TestSavedFilesAgreeWithBenchstat(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	saved := func(name string, count int, ns float64) (lines string) {
		for range count {
			lines += fmt.Sprintf("Benchmark%s-4 100 %g ns/op\n", name, ns*(1+0.01*random.NormFloat64()))
		}
		return lines
	}
	r, err := verdict.Compare(
		benchfile.Parse("old", []byte(saved("A", 10, 100)+saved("B", 7, 3e6))),
		benchfile.Parse("new", []byte(saved("A", 5, 123)+saved("B", 6, 2e6))),
		verdict.Policy{Thresholds: verdict.DefaultThresholds()})
	require.NoError(t, err)
	assertAgreesWithBenchstat(t, r)
}

func benchmarkFile(functions ...string) string {
	return "package p\n\nimport \"testing\"\n\nfunc Benchmark" + strings.Join(functions, "\nfunc Benchmark") + "\n"
}

func TestBenchmarksThatOneSideCannotRun(t *testing.T) {
	t.Parallel()
	git := gittest.New(t, map[string]string{
		"go.mod": goMod,
		"a/a_test.go": benchmarkFile("Same(b *testing.B) {}", "Skips(b *testing.B) {}", "Mended(b *testing.B) { b.Fatal() }",
			"NotSelected(b *testing.B) {}"),
		"b/b_test.go": benchmarkFile("Same(b *testing.B) {}"),
	})
	git.Git("rm", "b/b_test.go")
	git.Write(map[string]string{"a/a_test.go": benchmarkFile(`Same(b *testing.B) { b.Fatal("no good") }`,
		"Skips(b *testing.B) { b.Skip() }", "Mended(b *testing.B) {}", "Added(b *testing.B) {}")})
	r, _, err := discoverIn(t, git, Options{Bench: "Same|Skips|Mended|Added", WallOnly: true})
	require.NoError(t, err)
	var kinds []string
	for _, f := range r.Findings {
		kinds = append(kinds, string(f.Kind)+" "+f.Benchmark)
	}
	require.Equal(t, []string{"failed BenchmarkSame", "missing BenchmarkSkips", "missing BenchmarkSame"}, kinds)
	assert.Contains(t, r.Findings[0].Output, "no good")
	assert.Equal(t, "example.com/m/b", r.Findings[2].Package)
	assert.Equal(t, []verdict.ID{
		{Benchmark: "BenchmarkMended", Package: "example.com/m/a"},
		{Benchmark: "BenchmarkAdded", Package: "example.com/m/a"},
	}, r.New)
	assert.Equal(t, verdict.MethodWall, r.Method)
	assert.Contains(t, r.Warnings[0], "Only wall time")
}

func TestRunsWithNothingToMeasure(t *testing.T) {
	t.Parallel()
	git := gittest.New(t, map[string]string{"go.mod": goMod, "p.go": "package p\nconst hash = `one`\n"})
	_, err := runGate(t, git, Options{WallOnly: true})
	assert.ErrorContains(t, err, "no benchmark matched")

	withCorpus := func(hash string) map[string]string {
		return map[string]string{
			"p.go":      "package p\nconst hash = `" + hash + "`\n",
			"p_test.go": benchmarkFile(`A(b *testing.B) { println("corpus:", hash) }`),
		}
	}
	git.Write(withCorpus("one"))
	r, measured, err := discoverIn(t, git, Options{WallOnly: true})
	require.NoError(t, err)
	assert.Equal(t, verdict.Pass, r.Verdict)
	assert.Contains(t, r.Notes[1], "no benchmarks yet")
	assert.Contains(t, measured, "A")
	assert.Len(t, r.New, 1)

	git.Commit(nil)
	git.Write(withCorpus("two"))
	_, err = runGate(t, git, Options{WallOnly: true})
	assert.ErrorContains(t, err, "--ignore corpus")

	git.Write(map[string]string{"p.go": "package p\nvar x int = y\n"})
	_, err = runGate(t, git, Options{WallOnly: true})
	assert.ErrorContains(t, err, "head does not build")
	assert.ErrorContains(t, err, "undefined: y")
}
