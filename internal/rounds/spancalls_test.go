package rounds_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/rounds"
)

func TestCacheKeysReadAlikeInJSONAndCSV(t *testing.T) {
	json := read(t, `{"version":1,"run":"a","round":1,"wall_ns":9,"unaccounted_ns":9,"model_calls":2,"prompt_tokens":9000,`+
		`"cached_tokens":10,"cache_write_tokens":5000,"usage_by_model":{"gpt-4o":{"prompt_tokens":3000,"cached_tokens":10}},`+
		`"cache_checked_calls":2,"lost_tokens":2000,"cache_misses":[{"lost_tokens":2000,"cause":"trimmed","model":"gpt-4o"}]}`)
	csv := read(t, "version,run,round,wall_ns,unaccounted_ns,model_calls,prompt_tokens,cached_tokens,cache_write_tokens,"+
		"model,usage_by_model,cache_checked_calls,lost_tokens,cache_misses\n"+
		`1,a,1,9,9,2,9000,10,5000,,"{""gpt-4o"":{""prompt_tokens"":3000,""cached_tokens"":10}}",2,2000,`+
		`"[{""lost_tokens"":2000,""cause"":""trimmed"",""model"":""gpt-4o""}]"`)
	assert.Equal(t, json.Cache, csv.Cache)
	assert.Equal(t, []int64{9000, 10, 5000, 2000}, []int64{*csv.Cache.Prompt, *csv.Cache.Read, *csv.Cache.Written, *csv.Cache.Lost})
}

func TestBadCacheKeys(t *testing.T) {
	for member, want := range map[string]string{
		`"lost_tokens":-1`:                              `stdin:1: "-1" in "lost_tokens" is negative`,
		`"cache_misses":3`:                              "is not a list of objects",
		`"cache_misses":[3]`:                            "is not a list of objects",
		`"cache_misses":[{"lost_tokens":"x"}]`:          `"x" in "lost_tokens" is not a number`,
		`"usage_by_model":{"m":1}`:                      "the usage of each model",
		`"usage_by_model":{"m":{"prompt_tokens":1e99}}`: "too large for a count",
	} {
		_, err := readWith(rounds.Options{}, `{"version":1,"phases_ns":{"model":1},`+member+"}")
		assert.ErrorContains(t, err, want)
	}
}

func TestWritesAndCostsInTraces(t *testing.T) {
	for _, text := range []string{
		`{"span_id":"1","name":"c","start":1767225600,"end":1767225601,"attributes":{"llm.cost.total":0.25,"llm.token_count":` +
			`{"prompt":100,"prompt_details":{"cache_read":40,"cache_write":50}}}}`,
		`{"span_id":"1","name":"c","start":1767225600,"end":1767225601,"attributes":{"gen_ai.usage.cost":0.25,` +
			`"gen_ai.usage.input_tokens":10,"gen_ai.usage.cache_read_input_tokens":40,"gen_ai.usage.cache_creation_input_tokens":50}}`,
		langfuse(`"calculatedTotalCost":0.25,"usageDetails":{"input":10,"cache_read_input_tokens":40,"cache_creation_input_tokens":50}`),
	} {
		c := read(t, text).Cache
		assert.Equal(t, []any{int64(100), int64(40), int64(50), 0.25}, []any{*c.Prompt, *c.Read, *c.Written, *c.Cost}, text)
	}
}
