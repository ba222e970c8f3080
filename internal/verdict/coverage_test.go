package verdict

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

func TestANewBenchmarkThatWasComparedCountsOnce(t *testing.T) {
	both, alone := ID{Benchmark: "BenchmarkBoth"}, ID{Benchmark: "BenchmarkAlone"}
	r := Result{New: []ID{both, alone}, Benchmarks: []Benchmark{{ID: both}}}
	assert.Equal(t, []ID{alone}, r.OnlyNew())
}
