package provider

import (
	"fmt"

	"github.com/loopbench/loopbench/internal/rawjson"
)

func (a *Answer) chatBody() []byte {
	content, toolCalls := rawjson.Quote(a.Text), ""
	if len(a.Calls) > 0 {
		var calls []string
		for _, call := range a.Calls {
			calls = append(calls, "{"+call.chatMembers(call.Arguments)+"}")
		}
		toolCalls = `,"tool_calls":` + rawjson.ArrayOf(calls)
		if a.Text == "" {
			content = []byte("null")
		}
	}
	return fmt.Appendf(nil, `{%s,"choices":[{"index":0,"message":{"role":"assistant","content":%s,"refusal":null%s},`+
		`"logprobs":null,"finish_reason":%s}],"usage":%s}`,
		a.chatHead("chat.completion"), content, toolCalls, a.chatFinish(), a.chatUsage())
}

func (a *Answer) chatFrames(usage bool) []Frame {
	var frames []Frame
	head := a.chatHead("chat.completion.chunk")
	add := func(delta, finish string, generated int) {
		frames = append(frames, Frame{fmt.Appendf(nil,
			`data: {%s,"choices":[{"index":0,"delta":{%s},"logprobs":null,"finish_reason":%s}]}`+"\n\n", head, delta, finish), generated})
	}
	if a.Text == "" && len(a.Calls) > 0 {
		add(`"role":"assistant","content":null`, "null", 0)
	} else {
		add(`"role":"assistant","content":""`, "null", 0)
	}
	for piece := range Deltas(a.Text) {
		add(fmt.Sprintf(`"content":%s`, rawjson.Quote(piece)), "null", len(piece))
	}
	for i, call := range a.Calls {
		add(fmt.Sprintf(`"tool_calls":[{"index":%d,%s}]`, i, call.chatMembers("")), "null", 0)
		for piece := range Deltas(call.Arguments) {
			add(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, rawjson.Quote(piece)), "null", len(piece))
		}
	}
	add("", a.chatFinish(), 0)
	if usage {
		frames = append(frames, Frame{Bytes: fmt.Appendf(nil, `data: {%s,"choices":[],"usage":%s}`+"\n\n", head, a.chatUsage())})
	}
	return append(frames, Frame{Bytes: []byte("data: " + replyDoneMark + "\n\n")})
}

func (a *Answer) chatHead(object string) string {
	return fmt.Sprintf(`"id":"chatcmpl-%s","object":%q,"created":%d,"model":%s`, a.ID, object, a.Created, rawjson.Quote(a.Model))
}

func (c AnswerCall) chatMembers(arguments string) string {
	return fmt.Sprintf(`"id":%s,"type":"function","function":{"name":%s,"arguments":%s}`,
		rawjson.Quote(c.ID), rawjson.Quote(c.Name), rawjson.Quote(arguments))
}

func (a *Answer) chatUsage() string {
	return fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":0}}`,
		a.PromptTokens, a.OutputTokens, a.PromptTokens+a.OutputTokens)
}

func (a *Answer) chatFinish() string { return a.stopReason("length", "tool_calls", "stop") }
