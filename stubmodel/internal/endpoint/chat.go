package endpoint

import (
	"fmt"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// completions serves OpenAI's Chat Completions API.
type completions struct{ defaults }

func (completions) API() *provider.API { return provider.Chat }

func (e completions) Body(a *Answer) []byte {
	content, toolCalls := rawjson.Quote(a.Text), ""
	if len(a.Calls) > 0 {
		var calls []string
		for _, call := range a.Calls {
			calls = append(calls, "{"+e.callMembers(call, call.Arguments)+"}")
		}
		toolCalls = `,"tool_calls":` + rawjson.ArrayOf(calls)
		if a.Text == "" {
			content = []byte("null")
		}
	}
	return fmt.Appendf(nil, `{%s,"choices":[{"index":0,`+
		`"message":{"role":"assistant","content":%s,"refusal":null%s},"logprobs":null,"finish_reason":%s}],"usage":%s}`,
		e.head(a, "chat.completion"), content, toolCalls, e.finishReason(a), e.usage(a))
}

func (e completions) Events(a *Answer, withUsage bool) []Event {
	var events []Event
	head := e.head(a, "chat.completion.chunk")
	add := func(delta, finish string, generated int) {
		const chunk = `data: {%s,"choices":[{"index":0,"delta":{%s},"logprobs":null,"finish_reason":%s}]}` + "\n\n"
		events = append(events, Event{fmt.Appendf(nil, chunk, head, delta, finish), generated})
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
		add(fmt.Sprintf(`"tool_calls":[{"index":%d,%s}]`, i, e.callMembers(call, "")), "null", 0)
		for piece := range Deltas(call.Arguments) {
			delta := fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, rawjson.Quote(piece))
			add(delta, "null", len(piece))
		}
	}
	add("", e.finishReason(a), 0)
	if withUsage {
		chunk := fmt.Appendf(nil, `data: {%s,"choices":[],"usage":%s}`+"\n\n", head, e.usage(a))
		events = append(events, Event{Bytes: chunk})
	}
	return append(events, Event{Bytes: []byte("data: " + provider.ChatDone + "\n\n")})
}

func (completions) head(a *Answer, object string) string {
	return fmt.Sprintf(`"id":"chatcmpl-%s","object":%q,"created":%d,"model":%s`,
		a.ID, object, a.Created, rawjson.Quote(a.Model))
}

func (completions) callMembers(c Call, arguments string) string {
	return fmt.Sprintf(`"id":%s,"type":"function","function":{"name":%s,"arguments":%s}`,
		rawjson.Quote(c.ID), rawjson.Quote(c.Name), rawjson.Quote(arguments))
}

func (completions) usage(a *Answer) string {
	written := ""
	if a.Cache != nil {
		written = fmt.Sprintf(`,"cache_write_tokens":%d`, a.Cache.Written)
	}
	return fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d%s}}`,
		a.PromptTokens, a.OutputTokens, a.PromptTokens+a.OutputTokens, a.CacheUsage().Read, written)
}

func (completions) finishReason(a *Answer) string {
	return a.stopReason("length", "tool_calls", "stop")
}
