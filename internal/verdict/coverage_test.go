package verdict

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/benchfile"
)

func TestMergeProvesCoverage(t *testing.T) {
	id := ID{Benchmark: "BenchmarkX"}
	merge := func(owner func(*Result)) (*Result, error) {
		s := passingShards(2)
		s[0].Seen, s[0].Unchanged, s[1].Unchanged = []ID{s[1].Benchmarks[0].ID, id}, []string{"p"}, []string{"p"}
		owner(s[1])
		return Merge(s)
	}
	for _, owner := range []func(*Result){
		func(*Result) {},
		func(s *Result) { s.Omit(id, SkipsItself) },
		func(s *Result) { s.Omit(id, SkippedOnRequest) },
	} {
		_, err := merge(owner)
		assert.ErrorContains(t, err, "no shard measured BenchmarkX")
	}
	_, err := merge(func(s *Result) { s.Benchmarks = append(s.Benchmarks, Benchmark{ID: id}, Benchmark{ID: id}) })
	assert.ErrorContains(t, err, "more than one shard")
	_, err = merge(func(s *Result) { s.Allowed = []Finding{{ID: id, Kind: KindMissing}} })
	assert.NoError(t, err)

	r, err := merge(func(s *Result) { s.Omit(id, "is new") })
	require.NoError(t, err)
	assert.Equal(t, Coverage{NotCompared: []Omission{{id, "is new"}}, Unchanged: []string{"p"}}, r.Coverage)
}

func TestShardsThatAllLostTheirBenchmarksHaveNoVerdict(t *testing.T) {
	s := passingShards(2)
	s[0].Benchmarks, s[1].Benchmarks = nil, nil
	s[1].Omit(ID{Benchmark: "BenchmarkX"}, FailsWhenMeasured)
	_, err := Merge(s)
	assert.ErrorContains(t, err, "no shard compared anything")
}

func TestSavedBenchmarksThatFailOrSkipAreCounted(t *testing.T) {
	const a = "BenchmarkA 1 5 ns/op\n"
	head := a + "--- FAIL: BenchmarkB\n--- SKIP: BenchmarkC\n"
	r, err := Compare(benchfile.Parse("old", []byte(a+"BenchmarkGone 1 5 ns/op\n")), benchfile.Parse("new", []byte(head)),
		Policy{Thresholds: DefaultThresholds()})
	require.NoError(t, err)
	assert.Equal(t, 3, r.Selected())
}

func TestANewBenchmarkThatWasComparedCountsOnce(t *testing.T) {
	both, alone := ID{Benchmark: "BenchmarkBoth"}, ID{Benchmark: "BenchmarkAlone"}
	r := Result{New: []ID{both, alone}, Benchmarks: []Benchmark{{ID: both}}}
	assert.Equal(t, 2, r.Selected())
}
