package endpoint

import (
	"iter"
	"unicode/utf8"

	"github.com/loopbench/loopbench/internal/promptcache"
)

// An Answer is a model's reply, before it takes the shape of an endpoint.
type Answer struct {
	ID      string // letters and digits, to which each endpoint adds its prefixes
	Model   string
	Created int64 // Unix seconds

	Text      string
	Calls     []Call
	Truncated bool // the request's limit on tokens ended the reply

	PromptTokens, OutputTokens int
	// Cache is the part of PromptTokens that was read and written, or nil if there is no prompt cache.
	Cache *promptcache.Usage
}

// CacheUsage returns Cache, or zeros if it is nil.
func (a *Answer) CacheUsage() promptcache.Usage {
	if a.Cache == nil {
		return promptcache.Usage{}
	}
	return *a.Cache
}

// A Call is a call of a tool.
type Call struct {
	ID, Name  string
	Arguments string // a JSON object
}

// An Event is one server-sent event, ready to write.
type Event struct {
	Bytes []byte
	// Generated is how many bytes of the answer's text and arguments the event carries.
	Generated int
}

// Size returns the sum of Generated over the answer's events.
func (a *Answer) Size() int {
	size := len(a.Text)
	for _, call := range a.Calls {
		size += len(call.Arguments)
	}
	return size
}

// stopReason picks, from an API's three names for the reasons to stop, the one that
// applies to a. It returns a JSON string.
func (a *Answer) stopReason(truncated, called, finished string) string {
	reason := finished
	if a.Truncated {
		reason = truncated
	} else if len(a.Calls) > 0 {
		reason = called
	}
	return `"` + reason + `"`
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

// namedEvent returns an event whose data is an object with that type, and then
// the given members, each of which starts with a comma.
func namedEvent(kind, members string, generated int) Event {
	return Event{[]byte("event: " + kind + "\ndata: {\"type\":\"" + kind + `"` + members + "}\n\n"), generated}
}
