package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/rawjson"
)

const (
	// ChatPath is the Path of [Chat].
	ChatPath = "chat/completions"
	// ChatHistoryKey is the HistoryKey of [Chat].
	ChatHistoryKey = "messages"
	// ChatDone is the data of the last event of a chat stream.
	ChatDone = "[DONE]"
)

// Chat is OpenAI's Chat Completions API, which most other servers imitate.
var Chat = &API{
	Path:       ChatPath,
	HistoryKey: ChatHistoryKey,
	sections:   map[string]section{"tools": toolList, "functions": toolList, "messages": history},
	fields: map[string]Field{
		"prompt_cache_breakpoint": MarkerField,

		"content": ContentField,

		"function": NestedField, "custom": NestedField, "tool_calls": NestedField,
		"function_call": NestedField, "image_url": NestedField,

		"type": OpaqueField, "role": OpaqueField, "name": OpaqueField, "id": OpaqueField, "text": OpaqueField,
		"description": OpaqueField, "strict": OpaqueField, "parameters": OpaqueField, "arguments": OpaqueField,
		"tool_call_id": OpaqueField, "refusal": OpaqueField, "reasoning_content": OpaqueField, "url": OpaqueField,
	},
	envelopes: []string{".x_groq.", ".choices[]."}, // Groq and Moonshot
	replyPaths: map[string]replyField{
		".id":                      replyID,
		".model":                   replyModel,
		".error":                   failure,
		".error.message":           failure,
		".choices[].finish_reason": stopReason,

		".usage.prompt_tokens":                            promptTokens,
		".usage.prompt_tokens_details.cached_tokens":      cachedTokens,
		".usage.prompt_tokens_details.cache_write_tokens": writtenTokens,
		".usage.completion_tokens":                        generatedTokens,

		// Other servers have names of their own for the cache's counts.
		".usage.prompt_cache_hit_tokens":                           cachedTokens,  // DeepSeek
		".usage.cached_tokens":                                     cachedTokens,  // Moonshot, Together
		".usage.num_cached_tokens":                                 cachedTokens,  // Mistral
		".timings.cache_n":                                         cachedTokens,  // llama.cpp
		".usage.prompt_tokens_details.cache_creation_input_tokens": writtenTokens, // Alibaba
		".usage.prompt_tokens_details.cache_creation_tokens":       writtenTokens, // LiteLLM

		".choices[].delta.content":                         output,
		".choices[].delta.refusal":                         output,
		".choices[].delta.reasoning":                       output,
		".choices[].delta.reasoning_content":               output,
		".choices[].delta.audio.data":                      output,
		".choices[].delta.audio.transcript":                output,
		".choices[].delta.tool_calls[].function.name":      output,
		".choices[].delta.tool_calls[].function.arguments": output,
		".choices[].delta.function_call.name":              output,
		".choices[].delta.function_call.arguments":         output,
	},
}

// A ChatEnvelope is a chat-completions request without its messages.
type ChatEnvelope struct {
	Model string
	Tools json.RawMessage // compact, or nil
	// MaxTokens limits the reply, unless it is 0.
	MaxTokens int
	// OpenAI sends the limit as max_completion_tokens. OpenAI's newer models refuse
	// max_tokens, which is the only name that many other servers know.
	OpenAI bool
}

// Around returns the JSON that stands before and after the array of messages.
func (e ChatEnvelope) Around() (before, after []byte) {
	if len(e.Tools) > len("[]") {
		after = fmt.Appendf(after, `,"tools":%s`, e.Tools)
	}
	switch {
	case e.MaxTokens > 0 && e.OpenAI:
		after = fmt.Appendf(after, `,"max_completion_tokens":%d`, e.MaxTokens)
	case e.MaxTokens > 0:
		after = fmt.Appendf(after, `,"max_tokens":%d`, e.MaxTokens)
	}
	return fmt.Appendf(nil, `{"model":%s,%q:`, rawjson.Quote(e.Model), ChatHistoryKey), append(after, '}')
}

// A ChatCompletion is a reply that was not streamed.
type ChatCompletion struct {
	Choices []struct {
		Message struct {
			Content   json.RawMessage `json:"content"` // a string, but parts from some servers
			ToolCalls []chat.ToolCall `json:"tool_calls"`
		} `json:"message"`
	} `json:"choices"`
}

// ReadChatCompletion decodes a reply, and refuses one that has no message.
func ReadChatCompletion(body []byte) (*ChatCompletion, error) {
	var c ChatCompletion
	if err := json.Unmarshal(body, &c); err != nil {
		return nil, fmt.Errorf("the reply is not a chat completion: %w", err)
	}
	if len(c.Choices) == 0 {
		return nil, errors.New(strings.TrimSuffix("the reply has no choices: "+FailureMessage(body), ": "))
	}
	return &c, nil
}

// ChatDelta returns the text that the data of one event of a chat stream adds
// to the reply.
func ChatDelta(data []byte) (string, error) {
	var chunk struct {
		Choices []struct {
			Delta struct {
				Content string `json:"content"`
			} `json:"delta"`
		} `json:"choices"`
	}
	if err := json.Unmarshal(data, &chunk); err != nil || len(chunk.Choices) == 0 {
		return "", err
	}
	return chunk.Choices[0].Delta.Content, nil
}

// FailureMessage returns the message in the body of an error reply, or "" if it has no known shape.
func FailureMessage(body []byte) string {
	top := rawjson.ObjectOf(body)
	nested := rawjson.ObjectOf(top["error"])
	return cmp.Or(nested.Text("message"), top.Text("error"), top.Text("message"), top.Text("detail"))
}
