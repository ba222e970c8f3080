package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	return fmt.Appendf(nil, `{"model":%s,%q:`, jsonQuoted(e.Model), ChatHistoryKey), append(after, '}')
}

// A ChatCompletion is a reply that was not streamed.
type ChatCompletion struct {
	Choices []struct {
		Message struct {
			Content   json.RawMessage `json:"content"` // a string, but parts from some servers
			ToolCalls []ToolCall      `json:"tool_calls"`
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
	top := entryFields(body)
	for _, message := range []string{entryFields(top["error"]).str("message"), top.str("error"), top.str("message"), top.str("detail")} {
		if message != "" {
			return message
		}
	}
	return ""
}

// AsChatHistory returns the history of an Anthropic or a Responses transcript in
// a form that a chat endpoint accepts: a reply is one message, and each of its
// calls has a result before the next. What is not text, such as an image, is left out.
func AsChatHistory(history []Message) []Message {
	var chat []Message
	var unanswered []string
	for _, m := range history {
		content := m.Content
		if content == nil && len(m.ToolCalls) == 0 {
			content = new("")
		}
		at := slices.Index(unanswered, m.ToolCallID)
		switch {
		case m.Continues && len(chat) > 0:
			reply := &chat[len(chat)-1]
			if m.Content != nil {
				reply.Content = new(strings.TrimPrefix(Message{Content: reply.Content}.Text()+"\n"+*m.Content, "\n"))
			}
			reply.ToolCalls = append(reply.ToolCalls, m.ToolCalls...)
		case m.ToolCallID != "" && at >= 0:
			unanswered = slices.Delete(unanswered, at, at+1)
			chat = append(chat, Message{Role: "tool", Content: content, ToolCallID: m.ToolCallID})
		default:
			// Anthropic's results share a message, whose text went to the first.
			for _, id := range unanswered {
				chat = append(chat, Message{Role: "tool", Content: new(""), ToolCallID: id})
			}
			unanswered = nil
			if m.Role == "tool" {
				m.Role = "user" // Its call has no chat equivalent.
			}
			chat = append(chat, Message{Role: m.Role, Content: content, ToolCalls: slices.Clone(m.ToolCalls)})
		}
		for _, call := range m.ToolCalls {
			unanswered = append(unanswered, call.ID)
		}
	}
	return chat
}

// AsChatTools returns the functions among the tools of any API as chat tools.
func AsChatTools(tools json.RawMessage) json.RawMessage {
	var chat []string
	for _, raw := range entryElements(tools) {
		tool := entryFields(raw)
		schema := tool["input_schema"]
		if schema == nil {
			schema = tool["parameters"]
		}
		switch {
		case tool["function"] != nil:
			chat = append(chat, string(raw))
		case schema != nil:
			chat = append(chat, fmt.Sprintf(`{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`,
				jsonQuoted(tool.str("name")), jsonQuoted(tool.str("description")), schema))
		}
	}
	if chat == nil {
		return nil
	}
	return json.RawMessage(jsonArrayOf(chat))
}
