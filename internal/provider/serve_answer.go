package provider

import (
	"iter"
	"unicode/utf8"
)

// An Answer is a model's reply, before it takes the shape of an endpoint.
type Answer struct {
	ID      string // letters and digits, to which each endpoint adds its prefixes
	Model   string
	Created int64 // Unix seconds

	Text      string
	Calls     []AnswerCall
	Truncated bool // the request's limit on tokens ended the reply

	PromptTokens, OutputTokens int
}

// An AnswerCall is a call of a tool.
type AnswerCall struct {
	ID, Name  string
	Arguments string // a JSON object
}

// A Frame is one server-sent event, ready to write.
type Frame struct {
	Bytes []byte
	// Generated is how many bytes of the answer's text and arguments it adds.
	Generated int
}

// Size returns the sum of Generated over the answer's frames.
func (a *Answer) Size() int {
	size := len(a.Text)
	for _, call := range a.Calls {
		size += len(call.Arguments)
	}
	return size
}

// stopReason returns, as a JSON string, the one of an endpoint's words that says why a ended.
func (a *Answer) stopReason(truncated, called, finished string) string {
	reason := finished
	if a.Truncated {
		reason = truncated
	} else if len(a.Calls) > 0 {
		reason = called
	}
	return `"` + reason + `"`
}

// Body returns a as a reply that is not streamed.
func (e Endpoint) Body(a *Answer) []byte {
	switch e {
	case ResponsesEndpoint:
		return a.responsesBody()
	case MessagesEndpoint:
		return a.messagesBody()
	}
	return a.chatBody()
}

// Frames returns a as a stream. Only a chat stream can leave out its usage.
func (e Endpoint) Frames(a *Answer, usage bool) []Frame {
	switch e {
	case ResponsesEndpoint:
		return a.responsesFrames()
	case MessagesEndpoint:
		return a.messagesFrames()
	}
	return a.chatFrames(usage)
}

// Deltas cuts text into the pieces that a stream sends, of about a token each:
// a word with the space before it, or a part of a long one.
func Deltas(text string) iter.Seq[string] {
	const longest = 8
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			n := 1
			for n < len(rest) && rest[n] != ' ' && (n < longest || !utf8.RuneStart(rest[n])) {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// namedFrame returns an event whose data is an object with that type, and then
// the given members, each of which starts with a comma.
func namedFrame(kind, members string, generated int) Frame {
	return Frame{[]byte("event: " + kind + "\ndata: {\"type\":\"" + kind + `"` + members + "}\n\n"), generated}
}
