package render

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/verdict"
	"github.com/loopbench/loopbench/internal/view/page/pagetest"
)

// example returns a result with something in every list, in which each
// string from the input is passed through text.
func example(text func(string) string) *verdict.Result {
	id := func(name string) verdict.ID {
		return verdict.ID{Benchmark: text("Benchmark" + name), Package: text("example.com/chat")}
	}
	change := func(unit string, base, head, p float64, status verdict.Status) verdict.Comparison {
		summary := func(v float64) verdict.Summary {
			return verdict.Summary{Median: v, Low: v * 0.99, High: v * 1.02, N: 20}
		}
		return verdict.Comparison{Unit: text(unit), Base: summary(base), Head: summary(head), Delta: head/base - 1, Estimate: head/base - 1, Low: 0.9*head/base - 1, High: 1.1*head/base - 1, P: p, Status: status}
	}
	slower := verdict.Finding{
		ID: id("Render/msgs=256"), Kind: verdict.Kind(text("time")), Summary: text("CPU time +1500.0%"),
		Culprit: text("example.com/chat.Render"), File: text("chat/render.go"), Line: 12, Flame: text("flames/render.html"),
		CulpritUnit: text(verdict.UnitCPU), CulpritChanged: true, Accept: text("  - benchmark: BenchmarkRender/msgs=256\n    kind: time\n"),
	}
	grown := slower
	grown.Kind, grown.Summary = verdict.KindGrowth, text("was about N^1.0, now about N^2.0")
	grown.Growth = &verdict.Growth{Family: text("BenchmarkRender/msgs=N")}
	grown.CulpritUnit = text(verdict.UnitBytes)
	grown.Dependency = &verdict.Dependency{Module: text("example.com/dep"), Base: text("v1.2.0"), Head: text("v1.3.0")}
	r := &verdict.Result{
		Coverage: verdict.Coverage{
			NotCompared: []verdict.Omission{{ID: id("Load"), Reason: text("fails on the base")}, {ID: id("Fresh"), Reason: text("is new")}},
			Unchanged:   []string{text("example.com/far")},
		},
		Loosened:     []string{text("The threshold rises from 5% to 50%.")},
		Findings:     []verdict.Finding{slower, grown, {ID: id("Parse"), Kind: verdict.KindFailed, Summary: text("panics on head"), Output: text("panic: no\n\tparse.go:3")}},
		Inconclusive: []verdict.Finding{{ID: id("Send"), Kind: verdict.KindTime, Summary: text("between -3.0% and +14.0%")}},
		Allowed:      []verdict.Finding{{ID: id("Old"), Kind: verdict.KindMissing, Summary: text("head does not have it")}},
		Improvements: []verdict.Finding{{ID: id("Send"), Kind: verdict.KindBytes, Summary: text("2 KiB → 1 KiB")}},
		New:          []verdict.ID{id("Fresh")},
		Benchmarks: []verdict.Benchmark{
			{ID: slower.ID, Seconds: 3, Units: []verdict.Comparison{change("ns/op", 1500, 24000, 0.0001, verdict.Worse)}},
			{ID: id("Send"), Seconds: 297, Units: []verdict.Comparison{change("ns/op", 80, 84, 0.3, verdict.Unclear), change("B/op", 2048, 1024, 0, verdict.Better), change("allocs/op", 3, 3, 1, verdict.Same)}},
		},
		Warnings: []string{text("A warning.")}, Notes: []string{text("A note on --flags.")},
		Method: verdict.MethodCPUAndWall,
		Base:   verdict.Side{Name: text("main"), Commit: text("0123456789abcdef"), Corpus: text("1f2e")},
		Head:   verdict.Side{Name: text("working tree"), Commit: text("fedcba9876543210"), Dirty: true, Go: text("go1.26"), OS: text("linux"), Arch: text("amd64"), CPU: text("Some CPU")},
	}
	r.Settle()
	return r
}

func asText(r *verdict.Result) string {
	var out strings.Builder
	Text(&out, r, func(name string) string { return strings.TrimSuffix("out/"+name, "/.") })
	return out.String()
}

func TestGolden(t *testing.T) {
	r := example(pagetest.AsIs)
	report, err := junit(r)
	require.NoError(t, err)
	for path, got := range map[string]string{"testdata/gate.txt": asText(r), "testdata/gate.md": markdown(r), "testdata/junit.xml": string(report)} {
		if os.Getenv("LOOPBENCH_UPDATE") != "" {
			require.NoError(t, os.WriteFile(path, []byte(got), 0o666))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, string(want), got, "set LOOPBENCH_UPDATE=1 to accept the change")
	}
}

func TestHeadline(t *testing.T) {
	r := example(pagetest.AsIs)
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() {}, "Regression: BenchmarkRender/msgs=N was about N^1.0, now about N^2.0, and 1 other benchmark failed the gate too; compared 2 of 5 benchmarks, by wall time only and not CPU time; skipped 1 package that the change cannot reach."},
		{func() { r.Findings, r.Unchanged, r.Benchmarks[0].Units[0].Unit = r.Findings[:1], nil, verdict.UnitCPU }, "Regression: in BenchmarkRender/msgs=256, CPU time +1500.0%; compared 2 of 4 benchmarks, 1 of them by wall time only and not CPU time."},
		{func() { r.Findings[0].Kind, r.Method = verdict.KindFailed, verdict.MethodUnpaired }, "Regression: BenchmarkRender/msgs=256 fails on head; compared 2 of 4 benchmarks."},
		{func() { r.Findings, r.NotCompared = nil, nil }, "INCONCLUSIVE: a regression in 1 benchmark can be neither shown nor ruled out; compared 2 of 3 benchmarks."},
		{func() { r.Inconclusive[0].Kind = verdict.KindChanged }, "INCONCLUSIVE: 1 benchmark changed, not comparable; compared 2 of 3 benchmarks."},
		{func() { r.Inconclusive = nil }, "Pass: 1 benchmark got worse, which was allowed as deliberate; compared 2 of 3 benchmarks."},
		{func() { r.Allowed = nil }, "Pass: no regression, and 1 benchmark improved; compared 2 of 3 benchmarks."},
		{func() { r.Improvements = nil }, "Pass: no regression; compared 2 of 3 benchmarks."},
		{func() { r.Benchmarks = nil }, "Pass: the base has nothing to compare with 1 new benchmark; compared 0 of 1 benchmark."},
		{func() { r.New, r.Unchanged = nil, []string{"a", "b"} }, "Pass: nothing needed measuring; skipped 2 packages that the change cannot reach."},
		{func() { r.Unchanged, r.Shard = nil, &verdict.Shard{Index: 9, Count: 9} }, "Pass: this shard had no benchmark to compare."},
	} {
		step.change()
		r.Settle()
		assert.Equal(t, step.want, Headline(r))
		assert.Contains(t, Comment(r, "", ""), "> - The threshold rises from 5% to 50%.")
		assert.Equal(t, r.Verdict == verdict.Inconclusive, strings.Contains(markdown(r), "> [!WARNING]"))
	}
}

// outsideCode returns Markdown without its code blocks and spans.
func outsideCode(markdown string) string {
	var out strings.Builder
	ticks := regexp.MustCompile("`+")
	block := ""
	for line := range strings.Lines(markdown) {
		bare := strings.TrimSpace(line)
		if block != "" {
			if strings.HasPrefix(bare, block) && strings.Trim(bare, "`") == "" {
				block = ""
			}
			continue
		}
		if fence := ticks.FindString(bare); len(fence) >= 3 && bare == fence+"text" {
			block = fence
			continue
		}
		span, from := "", 0
		for _, at := range ticks.FindAllStringIndex(line, -1) {
			if run := line[at[0]:at[1]]; span == "" {
				out.WriteString(line[from:at[0]])
				span, from = run, at[0]
			} else if run == span {
				span, from = "", at[1]
			}
		}
		out.WriteString(line[from:])
	}
	return out.String()
}

func FuzzInputStaysText(f *testing.F) {
	for _, seed := range []string{"@x", "`` @x `", "\n```\n@x", "\x1b[31m\r@x", "<img src=x>", "![a](b) www.x.y http://x", "\\` ` @x", "`,", "\xff", "]]>\x00\uffff&"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, hostile string) {
		r := example(func(s string) string { return hostile + " " + s + hostile })
		text := markdown(r)
		require.True(t, utf8.ValidString(text))
		ours := strings.Replace(outsideCode(text), "> [!IMPORTANT]", "", 1)
		require.NotRegexp(t, `[@\[\\\x60]|<[^ds/]|www\.\w|://`, ours)
		require.Equal(t, 2, parseJUnit(t, r).Suite.Failures)
		require.NotRegexp(t, `[\x00-\x08\x0b-\x1f]`, text+asText(r))
	})
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat("é", 90), strings.Repeat("`", 3000), strings.Repeat("\x01 ", 3000)} {
		r := example(func(s string) string { return s + padding })
		for i := range 1500 {
			id := verdict.ID{Benchmark: fmt.Sprint("Benchmark", i, padding[:min(len(padding), 400)]), Package: r.New[0].Package}
			r.Benchmarks = append(r.Benchmarks, verdict.Benchmark{ID: id, Units: r.Benchmarks[0].Units})
			if i < 500 {
				f := r.Findings[2]
				f.ID, f.Accept = id, id.Benchmark
				r.Loosened = append(r.Loosened, id.Benchmark)
				r.NotCompared = append(r.NotCompared, verdict.Omission{ID: verdict.ID{Benchmark: "Not" + id.Benchmark}, Reason: padding})
				r.Findings, r.Allowed, r.Inconclusive = append(r.Findings, f), append(r.Allowed, f), append(r.Inconclusive, f)
				r.Improvements, r.New = append(r.Improvements, f), append(r.New, id)
				r.Warnings, r.Notes = append(r.Warnings, id.Benchmark), append(r.Notes, id.Benchmark)
			}
		}
		comment := Comment(r, padding, "https://example.com/owner/name/actions/runs/1")
		assert.Less(t, len(comment), 65_400)
		assert.True(t, strings.HasPrefix(comment, "## Benchmark gate: Regression\n"))
		outside := outsideCode(comment)
		for _, part := range []string{"more, listed in", "Not all rows fit", "</details>", "[The run]"} {
			assert.Contains(t, outside, part)
		}
	}
}
