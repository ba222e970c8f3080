package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/gate/testbin"
)

func TestShardsCoverEachBenchmarkOnceAndKeepFamiliesWhole(t *testing.T) {
	grid := []string{"BenchmarkA/n=1/size=8", "BenchmarkA/n=9/size=8", "BenchmarkA/n=9/size=64", "BenchmarkA/n=1/size=64"}
	names := append([]string{"BenchmarkA/x", "BenchmarkA/y"}, grid...)
	functions := []*function{{pkg: &pkg{path: "p"}, base: &testbin.Survey{Names: names}}}
	shardOf := map[string]int{}
	for index := 1; index <= 3; index++ {
		mine := (&Shard{index, 3}).selector(functions)
		for _, name := range append(names, "BenchmarkNew") {
			if mine(ID{name, "p"}) {
				assert.NotContains(t, shardOf, name)
				shardOf[name] = index
			}
		}
	}
	assert.Len(t, shardOf, len(names)+1)
	for _, name := range grid {
		assert.Equal(t, shardOf[grid[0]], shardOf[name])
	}
	assert.ElementsMatch(t, []int{1, 2, 3}, []int{shardOf[grid[0]], shardOf[names[0]], shardOf[names[1]]})
}

func FuzzParseShard(f *testing.F) {
	for _, seed := range []string{"1/1", "0/2", "3/2", "2", "1/2/3", "-1/-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseShard(text); err == nil {
			assert.True(t, 1 <= s.Index && s.Index <= s.Count)
		}
	})
}
