package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/verdict"
)

func TestShardsCoverEachBenchmarkOnceAndKeepFamiliesWhole(t *testing.T) {
	shardOf := func(position int, subName string) int {
		var owners []int
		for index := 1; index <= 3; index++ {
			m := member{&function{name: "BenchmarkA", position: position}, "BenchmarkA" + subName}
			if inShard(&verdict.Shard{Index: index, Count: 3}, m) {
				owners = append(owners, index)
			}
		}
		assert.Len(t, owners, 1)
		return owners[0]
	}
	for _, name := range []string{"/n=9/size=8", "/n=9/size=64", "/n=1/size=1KB"} {
		assert.Equal(t, shardOf(0, "/n=1/size=8"), shardOf(0, name))
	}
	for _, name := range []string{"", "/n=1"} {
		assert.ElementsMatch(t, []int{1, 2, 3}, []int{shardOf(0, name), shardOf(1, name), shardOf(2, name)})
	}
	used := map[int]bool{}
	for _, letter := range "abcdefgh" {
		used[shardOf(0, "/"+string(letter))] = true
	}
	assert.Len(t, used, 3)
}
