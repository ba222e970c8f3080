package phases

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/span"
)

// sized returns a call as a recorder that measures no losses writes it.
func sized(prompt, read, resent int64, breaks ...string) span.Round {
	return span.Round{
		ModelCalls: 1, Compared: 1, ResentBytes: 4 * resent, PrefixBreaks: breaks,
		Usage: span.Usage{PromptBytes: 4 * prompt, PromptTokens: prompt, CachedTokens: read},
	}
}

// traced writes a span that starts at a minute. If it has a prompt, it is a model call.
func traced(id, parent, minute int, operation string, prompt, read int) string {
	tokens := ""
	if prompt > 0 {
		tokens = fmt.Sprintf(`,"gen_ai.request.model":%q,"gen_ai.usage.input_tokens":%d,`+
			`"gen_ai.usage.cache_read.input_tokens":%d`, sonnet, prompt, read)
	}
	start := 1767225600 + 60*minute
	return fmt.Sprintf(`{"span_id":"%d","parent_span_id":"%d","name":"s%[1]d","start_time":%[3]d,"end_time":%d,`+
		`"attributes":{"gen_ai.operation.name":%q%s}}`+"\n", id, parent, start, start+30, operation, tokens)
}

func TestEstimatedLosses(t *testing.T) {
	const timers = "round,model_ms,model,prompt_tokens,cached_tokens\n"
	late := sized(12_000, 0, 11_000)
	late.Start = after(10 * time.Minute)
	for name, c := range map[string]struct {
		log       string
		causes    []string
		unchecked int64
	}{
		"the smaller prompt": {
			timers + "1,5,a,9000,0\n2,5,a,10000,2000\n3,5,a,8000,0", []string{"15000 unexplained"}, 0,
		},
		"at the threshold":   {timers + "1,5,a,9000,0\n2,5,a,10000,7976\n3,5,a,11000,8975", []string{"1025 unexplained"}, 0},
		"too short to cache": {timers + "1,5,claude-haiku-4-5,3000,0\n2,5,claude-haiku-4-5,3500,0", []string{}, 0},
		"another model":      {timers + "1,5,a,9000,0\n2,5,b,10000,0", []string{"9000 a changed setting at model"}, 0},
		"an unknown count":   {timers + "1,5,a,9000,0\n2,5,a,9500,9000\n3,5,a,9900,\n", []string{}, 1},
		"a sub-agent in timers": {
			timers + "1,5,a,50000,0\n2,5,a,52000,50000\n3,5,a,5000,0\n4,5,a,54000,52000\n5,5,a,40000,5000", []string{}, 3,
		},
		"an older span file": {
			spanLines(t, sized(9000, 0, 0), sized(10_000, 9000, 9000), sized(11_000, 0, 7000, "system"), late),
			[]string{"11000 idle time past the cache's lifetime", "10000 a changed prefix at system"}, 0,
		},
		"two conversations in an older span file": {
			spanLines(t, sized(9000, 0, 0), sized(12_000, 9000, 9000), sized(10_000, 0, 0), sized(15_000, 12_000, 12_000),
				sized(14_000, 10_000, 10_000)), []string{}, 0,
		},
		"a pause in a trace": {
			traced(1, 9, 0, "chat", 9000, 0) + traced(2, 9, 6, "chat", 9500, 0),
			[]string{"9000 idle time past the cache's lifetime"}, 0,
		},
		"agents within a tool and beside it": {
			traced(1, 9, 0, "chat", 9000, 0) + traced(2, 9, 1, "execute_tool", 0, 0) + traced(3, 2, 1, "chat", 9100, 0) +
				traced(4, 9, 2, "invoke_agent", 0, 0) + traced(5, 4, 2, "chat", 9200, 0) + traced(6, 9, 3, "chat", 9500, 5000),
			[]string{"4000 unexplained"}, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := read(t, c.log)
			assert.Equal(t, c.causes, causesOf(s))
			assert.Equal(t, c.unchecked, s.Cache.Unchecked)
			assert.True(t, s.Cache.Estimated)
			assert.Contains(t, s.Cache.Notes[0], "an estimate")
		})
	}
}

func TestZerosInAnOlderSpanFileAreUnknown(t *testing.T) {
	s := read(t, spanLines(t, sized(9000, 0, 0), sized(10_000, 0, 9000)))
	assert.Equal(t, Cache{Prompt: new(int64(19_000)), Unchecked: 1, Causes: []Cause{}, Notes: []string{}}, s.Cache)
	assert.Nil(t, s.Prompts.Cached)
}
