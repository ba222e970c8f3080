package provider

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUsage(t *testing.T) {
	plain := func(usage string) string { return `{"usage":{` + usage + `}}` }
	messages := func(start, delta string) string {
		return stream(`{"type":"message_start","message":`+plain(start)+`}`, plain(delta))
	}
	const split = `"input_tokens":6,"cache_read_input_tokens":64,"cache_creation_input_tokens":20`

	// Each want is the prompt, its tokens read and written, and whether the cache was reported.
	for _, c := range []struct{ name, body, want string }{
		{"all cached, as the end tells", messages(`"input_tokens":90`, `"input_tokens":0,"cache_read_input_tokens":90`), "90 90 0 true"},
		{"all written", messages(`"input_tokens":90`, `"cache_creation_input_tokens":90,"input_tokens":0`), "90 0 90 true"},
		{"not cached after all", messages(split, `"input_tokens":90,"cache_read_input_tokens":0,"cache_creation_input_tokens":0`), "90 0 0 true"},
		{"zeros for what is not repeated", messages(split, `"input_tokens":0,"cache_read_input_tokens":0,"output_tokens":7`), "90 64 20 true"},
		{"zeros beside what is repeated", messages(split, `"input_tokens":6,"cache_read_input_tokens":0`), "90 64 20 true"},
		{"zeros at the start", messages(`"input_tokens":0`, split), "90 64 20 true"},
		{"no word of the cache", plain(`"prompt_tokens":90,"prompt_tokens_details":{"cached_tokens":null}`), "90 0 0 false"},
		{"a miss", plain(`"prompt_tokens":90,"prompt_tokens_details":{"cached_tokens":0}`), "90 0 0 true"},
		{"chat writes", plain(`"prompt_tokens":90,"prompt_tokens_details":{"cached_tokens":64,"cache_write_tokens":20}`), "90 64 20 true"},
		{"responses writes", plain(`"input_tokens":90,"input_tokens_details":{"cached_tokens":64,"cache_write_tokens":20}`), "90 64 20 true"},
		{"DeepSeek", plain(`"prompt_tokens":90,"prompt_cache_hit_tokens":64,"prompt_tokens_details":{"cached_tokens":0}`), "90 64 0 true"},
		{"Moonshot", stream(`{"choices":[` + plain(`"prompt_tokens":90,"cached_tokens":64`) + `]}`), "90 64 0 true"},
		{"Groq", stream(`{"x_groq":` + plain(`"prompt_tokens":90.0`) + `}`), "90 0 0 false"},
		{"a gateway that adds nothing up", plain(`"prompt_tokens":6,"cache_read_input_tokens":64,"cache_creation_input_tokens":20`), "90 64 20 true"},
	} {
		r := readInPieces([]byte(c.body), 5)
		require.Equal(t, c.want, fmt.Sprint(r.PromptTokens, r.CachedTokens, r.WrittenTokens, r.CacheReported), c.name)
	}
}

func TestReplyNamesItsModel(t *testing.T) {
	for _, body := range []string{`{"model":"m"}`, stream(`{"message":{"model":"m"}}`), stream(`{"response":{"model":"m"}}`)} {
		require.Equal(t, "m", readInPieces([]byte(body), 5).Model)
	}
}
