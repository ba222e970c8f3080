package promptcache

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/provider"
)

func TestAModelIsKnownByAnyOfItsNames(t *testing.T) {
	type figures struct {
		minTokens, step int
		read, write     float64
	}
	for name, want := range map[string]figures{
		"claude-sonnet-4-5-20250929":                  {1024, 0, 0.1, 1.25},
		"claude-opus-4-20250514":                      {1024, 0, 0.1, 1.25},
		"anthropic/claude-opus-4.6:thinking":          {4096, 0, 0.1, 1.25},
		"us.anthropic.claude-haiku-4-5-20251001-v1:0": {4096, 0, 0.1, 1.25},
		"us-east-1/claude-3-5-haiku@20241022":         {2048, 0, 0.1, 1.25},
		"claude-opus-4-7[1m]":                         {2048, 0, 0.1, 1.25},
		"claude-opus-4-8":                             {1024, 0, 0.1, 1.25},
		"Claude-Opus-5":                               {512, 0, 0.1, 1.25},
		"claude-mythos-preview":                       {2048, 0, 0.1, 1.25},
		"claude-fable-5-1":                            {512, 0, 0.025, 1.25},
		"gpt-4o-mini-2024-07-18":                      {1024, 128, 0.5, 1},
		"ft:gpt-4.1-mini:acme::id":                    {1024, 128, 0.25, 1},
		"gpt-5-2025-08-07":                            {1024, 128, 0.1, 1},
		"openai/gpt-5.1-codex":                        {1024, 128, 0.1, 1},
		"o3-mini":                                     {1024, 128, 0, 1},
		"gpt-5.6-sol":                                 {1024, 0, 0.1, 1.25},
		"gpt-6":                                       {1024, 0, 0.1, 1.25},
		"models/gemini-2.5-flash":                     {2048, 1, 0.1, 1},
		"gemini-3.1-pro-preview":                      {4096, 1, 0.1, 1},
	} {
		r, known := ForModel(name)
		assert.True(t, known, name)
		assert.Equal(t, want, figures{r.MinTokens, r.Step, r.ReadPrice, r.WritePrice}, name)
	}
	for _, name := range []string{"", "llama-3.1-70b", "gpt-oss-120b", "gpt-35-turbo", "octopus-5"} {
		r, known := ForModel(name)
		assert.False(t, known, name)
		assert.Zero(t, r, name)
	}
}

func TestAnUnknownModelGetsTheRulesOfItsAPI(t *testing.T) {
	assert.True(t, For(provider.Messages, "stub").NeedsMarker())
	assert.True(t, For(provider.Messages, "gpt-4o").NeedsMarker())
	assert.True(t, For(provider.Chat, "anthropic/claude-sonnet-4.5").NeedsMarker())
	assert.Equal(t, 128, For(provider.Responses, "stub").Step)
	assert.Zero(t, For(provider.Messages, "stub").ReadPrice)
}
