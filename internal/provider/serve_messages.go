package provider

import (
	"fmt"

	"github.com/loopbench/loopbench/internal/rawjson"
)

func (a *Answer) messagesBody() []byte {
	var blocks []string
	if a.Text != "" {
		blocks = append(blocks, fmt.Sprintf(`{"type":"text","text":%s}`, rawjson.Quote(a.Text)))
	}
	for _, call := range a.Calls {
		blocks = append(blocks, call.messagesBlock(call.Arguments))
	}
	return []byte(a.messagesObject(blocks, a.messagesStop(), a.OutputTokens))
}

func (a *Answer) messagesFrames() []Frame {
	frames := []Frame{namedFrame("message_start", `,"message":`+a.messagesObject(nil, "null", 0), 0)}
	index := 0
	addBlock := func(empty, deltaType, deltaKey, text string) {
		at := fmt.Sprintf(`,"index":%d`, index)
		frames = append(frames, namedFrame("content_block_start", at+`,"content_block":`+empty, 0))
		for piece := range Deltas(text) {
			delta := fmt.Sprintf(`,"delta":{"type":%q,%q:%s}`, deltaType, deltaKey, rawjson.Quote(piece))
			frames = append(frames, namedFrame("content_block_delta", at+delta, len(piece)))
		}
		frames = append(frames, namedFrame("content_block_stop", at, 0))
		index++
	}
	if a.Text != "" {
		addBlock(`{"type":"text","text":""}`, "text_delta", "text", a.Text)
	}
	for _, call := range a.Calls {
		addBlock(call.messagesBlock("{}"), "input_json_delta", "partial_json", call.Arguments)
	}
	end := fmt.Sprintf(`,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":%s`, a.messagesStop(), a.messagesUsage(a.OutputTokens))
	return append(frames, namedFrame("message_delta", end, 0), namedFrame("message_stop", "", 0))
}

func (a *Answer) messagesObject(blocks []string, stop string, outputTokens int) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":%s,"stop_reason":%s,"stop_sequence":null,"usage":%s}`,
		a.ID, rawjson.Quote(a.Model), rawjson.ArrayOf(blocks), stop, a.messagesUsage(outputTokens))
}

func (c AnswerCall) messagesBlock(input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, rawjson.Quote(c.ID), rawjson.Quote(c.Name), input)
}

func (a *Answer) messagesUsage(outputTokens int) string {
	return fmt.Sprintf(`{"input_tokens":%d,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"output_tokens":%d}`, a.PromptTokens, outputTokens)
}

func (a *Answer) messagesStop() string { return a.stopReason("max_tokens", "tool_use", "end_turn") }
