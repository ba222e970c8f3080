package policyfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/verdict"
)

func defaults() verdict.Policy { return verdict.Policy{Thresholds: verdict.DefaultThresholds()} }

func TestFind(t *testing.T) {
	root := t.TempDir()
	below := filepath.Join(root, "a", "b")
	require.NoError(t, os.MkdirAll(below, 0o777))
	require.NoError(t, os.Mkdir(filepath.Join(root, ".git"), 0o777))
	find := func(name, text string) (File, error) {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
		return Find(below)
	}
	f, err := find(filepath.Join("a", Name), "changed: true")
	require.NoError(t, err)
	assert.Zero(t, f, "only the top of the repository counts")

	_, err = find(".loopbench.yaml", "")
	require.ErrorContains(t, err, "rename .loopbench.yaml")

	const clean = "changed: true\nprepare: |\n  make\n  make more\n"
	for text, same := range map[string]string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"): clean,
		"---\n" + clean: clean,
		"":              "{}",
		"\ufeff":        "{}",
		"---\n":         "{}",
		"# Nothing.\n":  "{}",
		"accept:\nskip:\nmetrics:\nbenchmarks:\n": "{}",
	} {
		f, err = find(Name, text)
		require.NoError(t, err, text)
		assert.Equal(t, parse(t, same), f, text)
	}

	_, err = find(Name, strings.Repeat("#", maxSize+1))
	require.EqualError(t, err, ".loopbench.yml: larger than the limit of 1 MB")
}

func TestThisRepositorysFile(t *testing.T) {
	f, err := Read("../..")
	require.NoError(t, err)
	assert.True(t, f.Changed)
}

func TestLaterItemsWinAndFlagsWinOverAll(t *testing.T) {
	f := parse(t, `
threshold: 3%
min-allocs: 2
benchtime: 50ms
metrics: {hits: {better: higher, threshold: 1%}}
benchmarks:
  - {bench: Parse, threshold: 30%, benchtime: 100x, min-allocs: 0}
  - {bench: Parse/small, threshold: 2%, wall-threshold: 4%}
  - {bench: ., package: m/b, growth-threshold: 1}
`)
	summary := func(p verdict.Policy, name, pkg string) []any {
		s := p.For(verdict.ID{Benchmark: name, Package: pkg})
		return []any{s.Thresholds.Time, s.Thresholds.Wall, s.Thresholds.MinAllocs, s.Thresholds.Growth, s.Benchtime.String()}
	}
	p := f.Apply(defaults(), nil)
	assert.Equal(t, []any{0.03, 0.15, 2.0, 0.3, "50ms"}, summary(p, "BenchmarkOther/Parse", "m/a"))
	assert.Equal(t, []any{0.3, 0.3, 0.0, 0.3, "100x"}, summary(p, "BenchmarkParse/large", "m/a"))
	assert.Equal(t, []any{0.02, 0.04, 0.0, 1.0, "100x"}, summary(p, "BenchmarkParse/small", "m/b"))
	assert.Equal(t, map[string]verdict.Metric{"hits": {HigherIsBetter: true, Threshold: 0.01}}, p.For(verdict.ID{}).Metrics)

	flags := defaults()
	flags.Benchtime.Duration = time.Second
	p = f.Apply(flags, []string{"threshold", "benchtime"})
	assert.Equal(t, []any{0.05, 0.15, 0.0, 0.3, "1s"}, summary(p, "BenchmarkParse/large", "m/a"))
	assert.Equal(t, map[string]verdict.Metric{"hits": {HigherIsBetter: true}}, p.Metrics)

	flags.FixedWall = true
	p = f.Apply(flags, []string{"wall-threshold"})
	assert.Equal(t, []any{0.3, 0.15, 0.0, 0.3, "100x"}, summary(p, "BenchmarkParse/large", "m/a"))
	assert.Equal(t, []any{0.02, 0.15, 0.0, 0.3, "100x"}, summary(p, "BenchmarkParse/small", "m/a"))
}
