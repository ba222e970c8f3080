package provider

import (
	"fmt"

	"github.com/loopbench/loopbench/internal/rawjson"
)

func (a *Answer) responsesBody() []byte {
	var items []string
	if a.hasResponsesMessage() {
		items = append(items, a.responsesMessage(a.responsesStatus(), responsesTextPart(a.Text)))
	}
	for i, call := range a.Calls {
		items = append(items, a.responsesCall(i, "completed", call.Arguments))
	}
	usage := fmt.Sprintf(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}`,
		a.PromptTokens, a.OutputTokens, a.PromptTokens+a.OutputTokens)
	return []byte(a.responsesObject(a.responsesStatus(), items, usage))
}

func (a *Answer) responsesFrames() []Frame {
	var frames []Frame
	add := func(kind string, generated int, format string, args ...any) {
		members := fmt.Sprintf(`,"sequence_number":%d,`, len(frames)) + fmt.Sprintf(format, args...)
		frames = append(frames, namedFrame("response."+kind, members, generated))
	}
	begun := a.responsesObject("in_progress", nil, "null")
	add("created", 0, `"response":%s`, begun)
	add("in_progress", 0, `"response":%s`, begun)
	index := 0
	if a.hasResponsesMessage() {
		at := fmt.Sprintf(`"item_id":"msg_%s","output_index":0,"content_index":0`, a.ID)
		add("output_item.added", 0, `"output_index":0,"item":%s`, a.responsesMessage("in_progress", ""))
		add("content_part.added", 0, `%s,"part":%s`, at, responsesTextPart(""))
		for piece := range Deltas(a.Text) {
			add("output_text.delta", len(piece), `%s,"delta":%s,"logprobs":[]`, at, rawjson.Quote(piece))
		}
		add("output_text.done", 0, `%s,"text":%s,"logprobs":[]`, at, rawjson.Quote(a.Text))
		add("content_part.done", 0, `%s,"part":%s`, at, responsesTextPart(a.Text))
		add("output_item.done", 0, `"output_index":0,"item":%s`, a.responsesMessage(a.responsesStatus(), responsesTextPart(a.Text)))
		index++
	}
	for i, call := range a.Calls {
		at := fmt.Sprintf(`"item_id":"fc_%s_%d","output_index":%d`, a.ID, i, index)
		add("output_item.added", 0, `"output_index":%d,"item":%s`, index, a.responsesCall(i, "in_progress", ""))
		for piece := range Deltas(call.Arguments) {
			add("function_call_arguments.delta", len(piece), `%s,"delta":%s`, at, rawjson.Quote(piece))
		}
		add("function_call_arguments.done", 0, `%s,"name":%s,"arguments":%s`, at, rawjson.Quote(call.Name), rawjson.Quote(call.Arguments))
		add("output_item.done", 0, `"output_index":%d,"item":%s`, index, a.responsesCall(i, "completed", call.Arguments))
		index++
	}
	add(a.responsesStatus(), 0, `"response":%s`, a.responsesBody())
	return frames
}

func (a *Answer) hasResponsesMessage() bool { return a.Text != "" || len(a.Calls) == 0 }

func (a *Answer) responsesStatus() string {
	if a.Truncated {
		return "incomplete"
	}
	return "completed"
}

func (a *Answer) responsesObject(status string, items []string, usage string) string {
	incomplete := "null"
	if status == "incomplete" {
		incomplete = `{"reason":"max_output_tokens"}`
	}
	return fmt.Sprintf(`{"id":"resp_%s","object":"response","created_at":%d,"status":%q,"error":null,"incomplete_details":%s,`+
		`"instructions":null,"metadata":{},"model":%s,"output":%s,"parallel_tool_calls":true,"temperature":1,"top_p":1,`+
		`"tool_choice":"auto","tools":[],"usage":%s}`,
		a.ID, a.Created, status, incomplete, rawjson.Quote(a.Model), rawjson.ArrayOf(items), usage)
}

func (a *Answer) responsesMessage(status, part string) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","status":%q,"role":"assistant","content":[%s]}`, a.ID, status, part)
}

func (a *Answer) responsesCall(i int, status, arguments string) string {
	return fmt.Sprintf(`{"id":"fc_%s_%d","type":"function_call","status":%q,"call_id":%s,"name":%s,"arguments":%s}`,
		a.ID, i, status, rawjson.Quote(a.Calls[i].ID), rawjson.Quote(a.Calls[i].Name), rawjson.Quote(arguments))
}

func responsesTextPart(text string) string {
	return fmt.Sprintf(`{"type":"output_text","text":%s,"annotations":[],"logprobs":[]}`, rawjson.Quote(text))
}
