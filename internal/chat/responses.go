package chat

import (
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// readItem reads a Responses item that has no role, and reports whether e is one.
func (t *Transcript) readItem(m *Message, e rawjson.Object) bool {
	switch kind := e.Label("type"); {
	case strings.HasSuffix(kind, "_output"), kind == "mcp_approval_response":
		m.Role, m.ToolCallID = "tool", e.Text("call_id")
		t.readContent(m, e["output"])
	case kind == "function_call":
		m.Role = "assistant"
		m.addCall(e.Text("call_id"), e, "arguments")
	case kind == "custom_tool_call":
		m.Role = "assistant"
		m.addCall(e.Text("call_id"), e, "input")
	case strings.HasSuffix(kind, "_call"), strings.HasPrefix(kind, "mcp_"),
		kind == "reasoning", kind == "item_reference", kind == "compaction",
		kind != "" && t.Format == ResponsesTranscript: // OpenAI often adds kinds of item.
		m.Role = "assistant"
		for _, key := range []string{"summary", "content", "arguments", "code", "output"} {
			t.readContent(m, e[key])
		}
	default:
		return false
	}
	return true
}

// isResponsesPart reports whether a part of some content is of a type that only Responses has.
func isResponsesPart(part rawjson.Object) bool {
	return slices.Contains([]string{"input_text", "output_text", "input_image", "input_file"}, part.Label("type"))
}

// ResponsesHistory returns the instructions and the input of a valid Responses
// request as chat messages. An item that is not understood becomes user text.
func ResponsesHistory(request rawjson.Object) []Message {
	t := Transcript{Format: ResponsesTranscript}
	for _, member := range []struct{ key, role string }{{"instructions", "system"}, {"input", "user"}} {
		if text := request.Text(member.key); text != "" {
			t.Messages = append(t.Messages, Message{Role: member.role, Content: &text})
		}
	}
	for _, item := range rawjson.ElementsOf(request["input"]) {
		if t.addMessage(item, rawjson.Extent{End: len(item)}) != nil {
			t.Messages = append(t.Messages, Message{Role: "user", Content: new(string(item))})
		}
	}
	return AsChatHistory(t.Messages)
}
