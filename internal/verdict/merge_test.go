package verdict

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func passingShards(count int) []*Result {
	var shards []*Result
	for i := 1; i <= count; i++ {
		shards = append(shards, &Result{
			Shard: &Shard{Index: i, Count: count}, Method: MethodCPUAndWall, Notes: []string{"same"},
			Benchmarks: []Benchmark{{ID: ID{Benchmark: fmt.Sprint("Benchmark", i)}}},
			Base:       Side{Commit: "aaa", Corpus: "c", Samples: fmt.Append(nil, "base ", i)},
			Head:       Side{Commit: "bbb", Corpus: "c", CPU: fmt.Sprint("cpu ", i%2)},
		})
	}
	return shards
}

func TestMergeGivesTheWorstVerdictAndKeepsEveryFile(t *testing.T) {
	s := passingShards(3)
	s[0].Inconclusive = []Finding{{Kind: KindTime}}
	s[0].Method, s[0].Base.Corpus = MethodWall, ""
	for _, shard := range s[1:] {
		shard.Findings = []Finding{{Kind: KindTime, Flame: "f.html"}, {Kind: KindGrowth, Flame: "f.html"}}
		shard.Flames = map[string][]byte{"f.html": fmt.Append(nil, shard.Shard.Index)}
	}
	r, err := Merge([]*Result{s[2], s[0], s[1]})
	require.NoError(t, err)
	assert.Equal(t, Regression, r.Verdict)
	assert.Equal(t, MethodWall, r.Method)
	assert.Nil(t, r.Shard)
	assert.Len(t, r.Benchmarks, 3)
	assert.Len(t, r.Inconclusive, 1)
	assert.Len(t, r.Notes, 2)
	assert.Equal(t, "base 1\nbase 2\nbase 3", string(r.Base.Samples))
	assert.Equal(t, "c", r.Base.Corpus)
	assert.Equal(t, "cpu 1; cpu 0", r.Head.CPU)
	var pages string
	for _, f := range r.Findings {
		pages += string(r.Flames[f.Flame])
	}
	assert.Equal(t, "2233", pages)
}

func TestMergeRefusesPartOfARun(t *testing.T) {
	for want, spoil := range map[string]func(s []*Result) []*Result{
		"no shard":            func([]*Result) []*Result { return nil },
		"absent: 2/3":         func(s []*Result) []*Result { return []*Result{s[0], s[2]} },
		"2/3 is given twice":  func(s []*Result) []*Result { return []*Result{s[0], s[1], s[1]} },
		"different runs":      func(s []*Result) []*Result { s[1].Shard = nil; return s },
		"3/3 has base commit": func(s []*Result) []*Result { s[2].Base.Commit = "x"; return s },
		"3/3 has head commit": func(s []*Result) []*Result { s[2].Head.Commit = "x"; return s },
		"other thresholds":    func(s []*Result) []*Result { s[2].Thresholds.Time = 9; return s },
	} {
		_, err := Merge(spoil(passingShards(3)))
		assert.ErrorContains(t, err, want)
	}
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
