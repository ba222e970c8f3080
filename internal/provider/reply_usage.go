package provider

import (
	"bytes"
	"strconv"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// ReplyFacts is what a model's reply has said about itself so far.
type ReplyFacts struct {
	ID string

	PromptTokens    int64 // cached ones included, whichever the provider
	CachedTokens    int64
	GeneratedTokens int64

	Streamed bool
	HasToken bool // a stream has carried generated output, not just a role or a ping
	Stopped  bool // the model has said why it stopped
	Failed   bool // the body reports an error
	Complete bool // nothing follows but the end of the body
}

// A ReplyReader follows the body of an OpenAI chat, OpenAI Responses or
// Anthropic Messages reply, plain or streamed, in constant memory. The three
// shapes do not collide, so it need not be told which it has. The zero value
// is ready for use.
type ReplyReader struct {
	facts   ReplyFacts
	sniffed bool
	events  eventSplitter
	scalars scalarScanner

	// Anthropic's input_tokens leaves out cache reads and writes. A gateway that
	// passes those on beside prompt_tokens has already added them in.
	input, cacheRead, cacheWrite int64

	event replyEvent
}

// A replyEvent is what has been seen of one event. Its members may come in any
// order, so the verdict waits for its end.
type replyEvent struct {
	head    [len(replyDoneMark)]byte
	headLen int
	token   bool
	last    bool
}

const replyDoneMark = "[DONE]"

// Facts returns what the bytes written so far have said.
func (r *ReplyReader) Facts() ReplyFacts {
	f := r.facts
	if f.PromptTokens == 0 {
		f.PromptTokens = r.input + r.cacheRead + r.cacheWrite
	}
	f.CachedTokens = max(f.CachedTokens, r.cacheRead)
	return f
}

// Write takes the next bytes of the body. It never fails: what it does not
// understand says nothing.
func (r *ReplyReader) Write(p []byte) (int, error) {
	n := len(p)
	if !r.sniffed {
		if p = p[rawjson.SkipSpace(p, 0):]; len(p) == 0 {
			return n, nil
		}
		r.sniffed, r.facts.Streamed = true, p[0] != '{'
	}
	if r.facts.Streamed {
		r.events.write(p, r.eventData, r.endEvent)
	} else {
		r.scalars.write(p, r.scalar)
		r.facts.Complete = r.scalars.done
	}
	return n, nil
}

func (r *ReplyReader) eventData(p []byte) {
	if !r.facts.Complete {
		r.event.headLen += copy(r.event.head[r.event.headLen:], p)
		r.scalars.write(p, r.scalar)
	}
}

func (r *ReplyReader) endEvent() {
	r.facts.HasToken = r.facts.HasToken || r.event.token
	if r.event.last || string(r.event.head[:]) == replyDoneMark {
		r.facts.Complete = true
	}
	r.event = replyEvent{}
	r.scalars.reset()
}

func (r *ReplyReader) scalar(path, value []byte, quoted bool) {
	// The events of Responses and Messages wrap the plain reply's object.
	for _, wrapper := range [...]string{".response.", ".message."} {
		if rest, ok := bytes.CutPrefix(path, []byte(wrapper)); ok {
			if string(rest) != "id" && !bytes.HasPrefix(rest, []byte("usage.")) {
				return
			}
			path = path[len(wrapper)-1:]
		}
	}
	if !quoted {
		r.count(path, value)
	} else if len(value) > 0 {
		r.text(path, value)
	}
}

// count reads a token count. Streams repeat counts as running totals.
func (r *ReplyReader) count(path, value []byte) {
	var total *int64
	switch string(path) {
	case ".usage.prompt_tokens":
		total = &r.facts.PromptTokens
	case ".usage.input_tokens":
		total = &r.input
	case ".usage.cache_read_input_tokens":
		total = &r.cacheRead
	case ".usage.cache_creation_input_tokens":
		total = &r.cacheWrite
	case ".usage.prompt_tokens_details.cached_tokens", ".usage.input_tokens_details.cached_tokens":
		total = &r.facts.CachedTokens
	case ".usage.completion_tokens", ".usage.output_tokens":
		total = &r.facts.GeneratedTokens
	default:
		return
	}
	// The bound keeps sums of absurd counts from overflowing.
	if n, err := strconv.ParseUint(string(value), 10, 40); err == nil && n > 0 {
		*total = int64(n)
	}
}

// text reads a string that is not empty.
func (r *ReplyReader) text(path, value []byte) {
	switch string(path) {
	case ".id":
		if r.facts.ID == "" {
			r.facts.ID = string(value)
		}
	case ".choices[].delta.content", ".choices[].delta.refusal",
		".choices[].delta.reasoning", ".choices[].delta.reasoning_content",
		".choices[].delta.audio.data", ".choices[].delta.audio.transcript",
		".choices[].delta.tool_calls[].function.name", ".choices[].delta.tool_calls[].function.arguments",
		".choices[].delta.function_call.name", ".choices[].delta.function_call.arguments",
		".delta", ".item.name", // Responses
		".delta.text", ".delta.thinking", ".delta.partial_json", ".content_block.text", ".content_block.name": // Messages
		r.event.token = true
	case ".choices[].finish_reason", ".delta.stop_reason":
		r.facts.Stopped = true
	case ".error", ".error.message":
		r.facts.Failed, r.event.last = true, true
	case ".type":
		switch string(value) {
		case "message_stop", "response.completed", "response.incomplete":
			r.facts.Stopped, r.event.last = true, true
		case "error", "response.failed":
			r.facts.Failed, r.event.last = true, true
		}
	}
}
