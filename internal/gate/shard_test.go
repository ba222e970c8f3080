package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/gate/testbin"
	"github.com/loopbench/loopbench/internal/verdict"
)

func TestShardsCoverEachBenchmarkOnceAndKeepFamiliesWhole(t *testing.T) {
	grid := []string{"BenchmarkA/n=1/size=8", "BenchmarkA/n=9/size=8", "BenchmarkA/n=9/size=64", "BenchmarkA/n=1/size=64"}
	names := append([]string{"BenchmarkA/x", "BenchmarkA/y"}, grid...)
	functions := []*function{{pkg: &pkg{path: "p"}, dryRuns: [2]*testbin.DryRun{base: {Names: names}}}}
	shardOf := map[string]int{}
	for index := 1; index <= 3; index++ {
		mine := shardFilter(&verdict.Shard{Index: index, Count: 3}, functions)
		for _, name := range append(names, "BenchmarkNew") {
			if mine(functions[0].id(name)) {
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
