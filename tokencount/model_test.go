package tokencount

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestForModel(t *testing.T) {
	for want, models := range map[string][]string{
		o200kBase: {
			"gpt-4o", "GPT-4o", "gpt-4o-mini-2024-07-18", "chatgpt-4o-latest", "gpt-4.1-nano", "gpt-4.5-preview",
			"gpt-5", "gpt-5.4-mini", "o1", "o3-mini-2025-01-31", "o4-mini", "openai/gpt-oss-120b",
			"ft:gpt-4o-mini-2024-07-18:acme::9xYz", "ft:gpt-4.1:acme:a/b:9xYz", "openai/ft:gpt-4o:acme::9xYz",
			"gpt-4o.ft-0123abc", "openai/gpt-4o", "openrouter/openai/gpt-4o:online",
		},
		cl100kBase: {
			"gpt-4", "gpt-4-0613", "gpt-4-turbo-2024-04-09", "gpt-3.5-turbo-0125", "azure/gpt-35-turbo",
			"ft:gpt-3.5-turbo-0125:acme:gpt-4o:9xYz", "text-embedding-3-small",
		},
	} {
		for _, model := range models {
			enc, err := ForModel(model)
			require.NoError(t, err)
			assert.Equal(t, want, enc.Name(), model)
		}
	}
}

func TestForModelDoesNotGuess(t *testing.T) {
	for _, model := range []string{"", "claude-sonnet-4", "meta/llama-3", "gpt-2", "gpt-4.7", "gpt-40", "gpt-4all", "o10", "text-davinci-003", "gpt-4o/other"} {
		_, err := ForModel(model)
		assert.ErrorContains(t, err, "o200k_base and cl100k_base", model)
	}
}
