package policyfile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/verdict"
)

func items(list ...string) string { return "benchmarks: [{" + strings.Join(list, "}, {") + "}]\n" }

func TestLoosened(t *testing.T) {
	const hits = "metrics: {hits: {better: higher}}"
	// In each case, the change back from head to base must loosen nothing, unless it is marked.
	for _, c := range []struct {
		base, head, want string
		bothWays         bool
	}{
		{"", "threshold: 10%", `"threshold" is raised from 5% to 10%.`, false},
		{"min-bytes: 8", "", `"min-bytes" is raised from 8 to 64.`, false},
		{"", items("bench: A, growth-threshold: 1"), `"growth-threshold" for "A" is set to 1.`, false},
		{items("bench: A, package: m, threshold: 2%"), "", `"threshold" of 2% for "A" in m is removed.`, false},
		{items("bench: A, threshold: 2%"), items("bench: A, threshold: 3%"), `"threshold" for "A" is raised from 2% to 3%.`, false},
		{
			items("bench: ., threshold: 9%", "bench: A, threshold: 2%"), items("bench: A, threshold: 2%", "bench: ., threshold: 9%"),
			`The items that set "threshold" are in another order, and the last that matches a benchmark wins.`, true,
		},
		{"skip: [A]", "skip: [B, A]", `Benchmarks that match "B" are now skipped.`, false},
		{"", "changed: true", `"changed" is turned on, so packages that a change cannot reach are not run.`, false},
		{"", "prepare: make", `"prepare" goes from none to "make".`, true},
		{"benchtime: 9x", "benchtime: 1s", `"benchtime" goes from 9x to 1s.`, true},
		{items("bench: A, benchtime: 9x"), "", `"benchtime" for "A" goes from 9x to the gate's choice.`, true},
		{budget("allocs/op: 0"), "", `The budget of at most 0 allocs/op for "A" is removed.`, false},
		{budget("B/op: 0"), budget("B/op: 8"), `The budget for "A" goes from at most 0 B/op to at most 8 B/op.`, false},
		{budget("MB/s: 9"), budget("MB/s: 8"), `The budget for "A" goes from at least 9 MB/s to at least 8 MB/s.`, false},
		{hits, "", "The metric hits is removed.", false},
		{hits, "metrics: {hits: {better: lower}}", "The metric hits is now better when lower, and was better when higher.", true},
		{"", "metrics: {req/s: {better: lower}}", "The metric req/s is now better when lower, and was better when higher.", true},
		{hits, "metrics: {hits: {better: higher, threshold: 9%}}", "The threshold of the metric hits is raised to 9%.", true},
		{"metrics: {hits: {better: higher, threshold: 1%}}", hits, "The metric hits loses its own threshold of 1%.", false},
		{
			"", "accept: [{benchmark: A, package: m, kind: metric, unit: hits, up-to: 9%, reason: Safer}]",
			`A finding of kind metric is accepted for A in m, up to 9% in hits, with the reason "Safer".`, false,
		},
		{"", "accept: [{benchmark: A, up-to: 9%}]", "Any change in time, memory or a metric is accepted for A, up to 9%.", false},
		{"", "accept: [{benchmark: A, kind: bytes, up-to: 141}]", "A finding of kind bytes is accepted for A, up to 141 B/op.", false},
		{"", "accept: [{benchmark: A, kind: growth, up-to: 2.1}]", "A finding of kind growth is accepted for A, up to N^2.1.", false},
	} {
		base, head := parse(t, c.base), parse(t, c.head)
		assert.Equal(t, []string{c.want}, head.Loosened(base))
		assert.Equal(t, c.bothWays, base.Loosened(head) != nil, "%s: %q", c.want, base.Loosened(head))
		assert.Equal(t, strings.Contains(c.base, "budget"), base.AddsBudgets(head), c.want)
	}
	assert.Equal(t, []string{".loopbench.yml is deleted."}, File{}.Loosened(parse(t, "")))
	assert.Empty(t, parse(t, "").Loosened(File{}))
}

func TestNoThresholdRisesUnreported(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	thresholds := func() (keys []string) {
		for _, key := range []string{"threshold", "wall-threshold"} {
			if random.IntN(2) == 0 {
				keys = append(keys, fmt.Sprintf("%s: %d%%", key, []int{2, 5, 10, 15, 20, 30}[random.IntN(6)]))
			}
		}
		return keys
	}
	files := make([]File, 100)
	for i := range files {
		text := strings.Join(thresholds(), "\n") + "\nbenchmarks:\n"
		for _, n := range random.Perm(3)[:random.IntN(3)] {
			text += "  - {" + strings.Join(append(thresholds(), "bench: "+[]string{".", "A", "B"}[n]), ", ") + "}\n"
		}
		files[i] = parse(t, text)
	}
	risen := 0
	for _, base := range files {
		for _, head := range files {
			was, now := base.Apply(defaults(), nil), head.Apply(defaults(), nil)
			if slices.ContainsFunc([]string{"A", "B", "AB", "C"}, func(name string) bool {
				a, b := was.For(verdict.ID{Benchmark: name}).Thresholds, now.For(verdict.ID{Benchmark: name}).Thresholds
				return b.Time > a.Time || b.Wall > a.Wall
			}) {
				risen++
				require.NotEmpty(t, head.Loosened(base), "%+v\n%+v", base, head)
			}
		}
	}
	assert.Positive(t, risen)
}
