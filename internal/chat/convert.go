package chat

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/rawjson"
)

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
				reply.Content = new(strings.TrimPrefix(reply.ContentText()+"\n"+*m.Content, "\n"))
			}
			reply.ToolCalls = append(reply.ToolCalls, m.ToolCalls...)
		case m.ToolCallID != "" && at >= 0:
			unanswered = slices.Delete(unanswered, at, at+1)
			chat = append(chat, Message{Role: "tool", Content: content, ToolCallID: m.ToolCallID})
		default:
			// Anthropic puts several results in one message. The first call got its
			// whole text, so the others get empty results.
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
	for _, raw := range rawjson.ElementsOf(tools) {
		tool := rawjson.ObjectOf(raw)
		schema := tool["input_schema"]
		if schema == nil {
			schema = tool["parameters"]
		}
		switch {
		case tool["function"] != nil:
			chat = append(chat, string(raw))
		case schema != nil:
			const function = `{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`
			chat = append(chat, fmt.Sprintf(function,
				rawjson.Quote(tool.Text("name")), rawjson.Quote(tool.Text("description")), schema))
		}
	}
	if chat == nil {
		return nil
	}
	return json.RawMessage(rawjson.ArrayOf(chat))
}
