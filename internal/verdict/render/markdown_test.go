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
		return verdict.Comparison{Unit: text(unit), Base: summary(base), Head: summary(head), Delta: head/base - 1, P: p, Status: status}
	}
	slower := verdict.Finding{
		ID: id("Render/msgs=256"), Kind: verdict.Kind(text("time")), Summary: text("CPU time +1500.0%"),
		Culprit: text("example.com/chat.Render"), File: text("chat/render.go"), Line: 12, Flame: text("flames/render.html"),
	}
	grown := slower
	grown.Kind, grown.Summary = verdict.KindGrowth, text("was about N^1.0, now about N^2.0")
	grown.Growth = &verdict.Growth{Family: text("BenchmarkRender/msgs=N")}
	r := &verdict.Result{
		Findings:     []verdict.Finding{slower, grown, {ID: id("Parse"), Kind: verdict.KindFailed, Summary: text("panics on head"), Output: text("panic: no\n\tparse.go:3")}},
		Inconclusive: []verdict.Finding{{ID: id("Send"), Kind: verdict.KindTime, Summary: text("between -3.0% and +14.0%")}},
		Allowed:      []verdict.Finding{{ID: id("Old"), Kind: verdict.KindMissing, Summary: text("head does not have it")}},
		Improvements: []verdict.Finding{{ID: id("Send"), Kind: verdict.KindBytes, Summary: text("2 KiB → 1 KiB")}},
		New:          []verdict.ID{id("Fresh")},
		Benchmarks: []verdict.Benchmark{
			{ID: slower.ID, Units: []verdict.Comparison{change("ns/op", 1500, 24000, 0.0001, verdict.Worse)}},
			{ID: id("Send"), Units: []verdict.Comparison{change("ns/op", 80, 84, 0.3, verdict.Unclear), change("B/op", 2048, 1024, 0, verdict.Better)}},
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
	for path, got := range map[string]string{"testdata/gate.txt": asText(r), "testdata/gate.md": markdown(r)} {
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
		{func() {}, "Regression: BenchmarkRender/msgs=N was about N^1.0, now about N^2.0; 1 other benchmark got worse too."},
		{func() { r.Findings = r.Findings[:1] }, "Regression: in BenchmarkRender/msgs=256, CPU time +1500.0%."},
		{func() { r.Findings[0].Kind = verdict.KindFailed }, "Regression: BenchmarkRender/msgs=256 fails on head."},
		{func() { r.Findings = nil }, "INCONCLUSIVE: a regression in 1 benchmark can be neither shown nor ruled out."},
		{func() { r.Inconclusive = nil }, "Pass: 1 benchmark got worse, which was allowed as deliberate."},
		{func() { r.Allowed = nil }, "Pass: no regression in 2 benchmarks, and 1 improved."},
		{func() { r.Improvements = nil }, "Pass: no regression in 2 benchmarks."},
		{func() { r.Benchmarks = nil }, "Pass: the base has no benchmarks yet to compare with; this change adds 1."},
		{func() { r.Shard = &verdict.Shard{Index: 9, Count: 9} }, "Pass: this shard had no benchmark to compare."},
	} {
		step.change()
		r.Settle()
		assert.Equal(t, step.want, Headline(r))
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
	for _, seed := range []string{"@x", "`` @x `", "\n```\n@x", "\x1b[31m\r@x", "<img src=x>", "![a](b) www.x.y http://x", "\\` ` @x", "`,", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, hostile string) {
		r := example(func(s string) string { return hostile + " " + s + hostile })
		text := markdown(r)
		require.True(t, utf8.ValidString(text))
		require.NotRegexp(t, `[@\[\\\x60]|<[^ds/]|www\.\w|://`, outsideCode(text))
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
				f.ID = id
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
