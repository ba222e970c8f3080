package chat

import (
	"cmp"
	"fmt"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// readAnthropicBlock adds to m the tool call or the result's id in a block of
// content, and reports whether the block is of a type that only Anthropic has.
func readAnthropicBlock(m *Message, block rawjson.Object) bool {
	switch block.Label("type") {
	case "tool_use":
		m.addCall(block.Text("id"), block, "input")
	case "tool_result":
		m.ToolCallID = cmp.Or(m.ToolCallID, block.Text("tool_use_id"))
	case "thinking", "redacted_thinking", "image", "document":
	default:
		return false
	}
	return true
}

// JoinReplies makes one message of a reply that was recorded a block at a time, as
// Claude Code records it: in several assistant messages with the same id. Results of
// tools that came between those messages follow the whole reply.
func (t *Transcript) JoinReplies() {
	if t.Format == ResponsesTranscript {
		return // Its ids are those of items.
	}
	var joined []Message
	for i := 0; i < len(t.Messages); {
		first, id := t.Messages[i], replyID(t.Messages[i])
		parts, end := []Message{first}, i+1
		for j := end; id != "" && j < len(t.Messages); j++ {
			if m := t.Messages[j]; replyID(m) == id {
				parts, end = append(parts, m), j+1
			} else if m.ToolCallID == "" {
				break
			}
		}
		joined = append(joined, t.join(parts))
		for _, m := range t.Messages[i+1 : end] {
			if replyID(m) != id {
				joined = append(joined, m)
			}
		}
		i = end
	}
	t.Messages = joined
}

// replyID returns the id of an assistant message whose content is in blocks, or "".
func replyID(m Message) string {
	if m.Role != "assistant" || m.Raw == "" {
		return ""
	}
	e := rawjson.ObjectOf([]byte(m.Raw))
	if len(rawjson.ElementsOf(e["content"])) == 0 || e["tool_calls"] != nil {
		return ""
	}
	return e.Text("id")
}

// join returns one message with the blocks of all the parts.
func (t *Transcript) join(parts []Message) Message {
	if len(parts) == 1 {
		return parts[0]
	}
	var blocks []string
	for _, part := range parts {
		for _, block := range rawjson.ElementsOf(rawjson.ObjectOf([]byte(part.Raw))["content"]) {
			blocks = append(blocks, string(block))
		}
	}
	raw := fmt.Sprintf(`{"role":"assistant","content":%s}`, rawjson.ArrayOf(blocks))
	m, _ := t.parseMessage([]byte(raw)) // It has a role and content, as its parts had.
	m.Raw = raw
	return m
}
