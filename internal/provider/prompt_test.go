package provider

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/rawjson"
)

func TestAPIOf(t *testing.T) {
	for path, want := range map[string]bool{
		"/v1/chat/completions": true, "/openai/deployments/d/chat/completions": true, "/v1/responses/": true,
		"/v1/messages": true, "/anthropic/v1/messages": true, "/messages": true,
		"/v1/threads/t/messages": false, "/v1/messages/count_tokens": false, "/v1/responses/r/cancel": false, "/v1/embeddings": false,
	} {
		require.Equal(t, want, APIOf(path, nil) != nil, path)
	}
	require.Same(t, Messages, APIOf("/gateway/messages", http.Header{"Anthropic-Version": {"1"}}))
}

func TestReadPrompt(t *testing.T) {
	p, err := ReadPrompt([]byte(`{"input":[{"role":"developer"}, {"role":"user"}],"instructions":"be brief",
		"tools":null,"model":"m","conversation":{"id":"c"},"store":true}`))
	require.NoError(t, err)
	require.Equal(t, Prompt{
		System:   Section{Key: "instructions", Items: [][]byte{[]byte(`"be brief"`)}},
		Messages: Section{Key: "input", List: true, Items: [][]byte{[]byte(`{"role":"developer"}`), []byte(`{"role":"user"}`)}},
		Model:    "m", Continues: "c",
		Others: rawjson.Object{"model": []byte(`"m"`), "store": []byte("true")},
	}, p)

	_, err = ReadPrompt([]byte(`{"messages":[1 2]}`))
	require.Error(t, err)
}

// The readers use the union of the APIs' tables, so one entry must not replace another.
func TestNoKeyHasTwoMeanings(t *testing.T) {
	for _, api := range apis {
		require.Subset(t, sections, api.sections, api.Path)
		require.Subset(t, fields, api.fields, api.Path)
		require.Subset(t, replyPaths, api.replyPaths, api.Path)
		if api.lastEvents != nil {
			require.Subset(t, lastEvents, api.lastEvents, api.Path)
		}
	}
}
