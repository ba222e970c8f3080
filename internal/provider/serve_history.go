package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/loopbench/loopbench/internal/chat"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A querySpeaker is who an item of a history comes from.
type querySpeaker int

const (
	spokenByOther querySpeaker = iota
	spokenByUser
	spokenByModel
	spokenByTool
)

// readHistory reads the array items, which starts at offset in the body.
func (q *Query) readHistory(e Endpoint, key string, items []byte, offset int) error {
	q.historyKey = key
	if items == nil {
		return fmt.Errorf("%s: is required", key)
	}
	var bad error
	n, last := 0, spokenByOther
	_, err := rawjson.Elements(items, 0, func(item rawjson.Extent) {
		speaker, ok := e.speakerOf(item.In(items))
		// One reply of the Responses API is several items.
		startsReply := speaker == spokenByModel && (last != speaker || e != ResponsesEndpoint)
		if n == 0 || startsReply {
			q.turns = append(q.turns, rawjson.Extent{Start: offset + item.Start})
		}
		q.turns[len(q.turns)-1].End = offset + item.End
		switch {
		case !ok && bad == nil:
			bad = fmt.Errorf("%s[%d]: must be an object with a role", key, n)
		case speaker == spokenByUser:
			q.ToolRounds = 0
		case speaker == spokenByTool && last != speaker:
			q.ToolRounds++
		case startsReply:
			q.Turns++
		}
		n, last = n+1, speaker
	})
	if err != nil || n == 0 {
		return fmt.Errorf("%s: must be an array of at least one message", key)
	}
	return bad
}

func (e Endpoint) speakerOf(item []byte) (speaker querySpeaker, ok bool) {
	role, kind, content, ok := queryItem(item)
	if !ok {
		return spokenByOther, false
	}
	if e == ResponsesEndpoint && role == "" {
		switch kind {
		case "function_call", "custom_tool_call", "reasoning":
			return spokenByModel, true
		case "function_call_output", "custom_tool_call_output":
			return spokenByTool, true
		}
		return spokenByOther, true
	}
	switch role {
	case "assistant":
		return spokenByModel, true
	case "tool", "function":
		return spokenByTool, true
	case "user":
		speaker = spokenByUser
		if !bytes.HasPrefix(content, []byte("[")) {
			return speaker, true
		}
		_, err := rawjson.Elements(content, 0, func(block rawjson.Extent) {
			if _, kind, _, _ := queryItem(block.In(content)); kind == "tool_result" {
				speaker = spokenByTool
			}
		})
		return speaker, err == nil
	}
	return spokenByOther, role != ""
}

// queryItem returns the members that say what a message or a block is.
func queryItem(item []byte) (role, kind string, content []byte, ok bool) {
	_, err := rawjson.Members(item, 0, func(key []byte, value rawjson.Extent) {
		switch string(key) {
		case "role":
			role = rawjson.Unquote(value.In(item))
		case "type":
			kind = rawjson.Unquote(value.In(item))
		case "content":
			content = value.In(item)
		}
	})
	return role, kind, content, err == nil
}

// Split divides the request that q was read from into smaller ones, most of
// which come again in the next request of its conversation. The head is all of
// it but the history from the first reply on. Each of the rest is the request
// bare, which names only the model, with one reply and what follows it.
func (q *Query) Split(body []byte) (head, bare string, rest iter.Seq[string]) {
	if len(q.turns) == 0 {
		return string(body), "", func(func(string) bool) {}
	}
	open, shut := fmt.Sprintf(`{"model":%s,%q:[`, rawjson.Quote(q.Model), q.historyKey), "]}"
	head = string(body[:q.turns[0].End]) + string(body[q.turns[len(q.turns)-1].End:])
	return head, open + shut, func(yield func(string) bool) {
		for _, turn := range q.turns[1:] {
			var request strings.Builder
			request.Grow(len(open) + turn.End - turn.Start + len(shut))
			request.WriteString(open)
			request.Write(turn.In(body))
			request.WriteString(shut)
			if !yield(request.String()) {
				return
			}
		}
	}
}

// ResponsesAsChat returns the chat request nearest to a valid Responses request.
func ResponsesAsChat(body []byte) []byte {
	top := rawjson.ObjectOf(body)
	messages, _ := json.Marshal(append([]chat.Message{}, chat.ResponsesHistory(top)...)) // Strings always marshal.
	before, after := ChatEnvelope{Model: top.Text("model"), Tools: chat.AsChatTools(top["tools"])}.Around()
	return append(append(before, messages...), after...)
}
