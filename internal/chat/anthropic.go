package chat

import (
	"cmp"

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
