package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// A ChatEnvelope is a chat-completions request without its messages.
type ChatEnvelope struct {
	Model string
	Tools json.RawMessage // compact, or nil
	// MaxTokens limits the reply, unless it is 0.
	MaxTokens int
	// OpenAI says that the model is OpenAI's. Its newer ones refuse the older
	// name of the limit, which is the only one that many other servers know.
	OpenAI bool
}

// ChatPath is where chat completions are, below a base URL.
const ChatPath = "chat/completions"

// ChatHistoryKey is the member of a chat request that holds the messages.
const ChatHistoryKey = "messages"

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

// FailureMessage returns what the body of an error says, or "" if it has no known shape.
func FailureMessage(body []byte) string {
	top := rawjson.ObjectOf(body)
	for _, message := range []string{rawjson.ObjectOf(top["error"]).Text("message"), top.Text("error"), top.Text("message"), top.Text("detail")} {
		if message != "" {
			return message
		}
	}
	return ""
}
