package provider

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIsModelPath(t *testing.T) {
	for path, want := range map[string]bool{
		"/v1/chat/completions": true, "/openai/deployments/d/chat/completions": true, "/v1/responses/": true,
		"/v1/messages": true, "/anthropic/v1/messages": true, "/messages": true,
		"/v1/threads/t/messages": false, "/v1/messages/count_tokens": false, "/v1/responses/r/cancel": false, "/v1/embeddings": false,
	} {
		require.Equal(t, want, IsModelPath(path, false), path)
	}
	require.True(t, IsModelPath("/gateway/messages", true))
}

func TestReadPromptSections(t *testing.T) {
	p, err := ReadPromptSections([]byte(`{"input":[{"role":"developer"}, {"role":"user"}],"instructions":"be brief",
		"tools":null,"model":"m","conversation":{"id":"c"}}`))
	require.NoError(t, err)
	require.Equal(t, PromptSections{
		System:   PromptSection{Key: "instructions", Items: [][]byte{[]byte(`"be brief"`)}},
		Messages: PromptSection{Key: "input", List: true, Items: [][]byte{[]byte(`{"role":"developer"}`), []byte(`{"role":"user"}`)}},
		Model:    "m", Continues: "c",
	}, p)
	system, unanswered := p.Opening()
	require.Equal(t, 1, system)
	require.True(t, unanswered)

	_, err = ReadPromptSections([]byte(`{"messages":[1 2]}`))
	require.Error(t, err)
}
