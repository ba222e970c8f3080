package provider

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A Reply holds what is known of a model's reply from the bytes read so far.
type Reply struct {
	ID string

	PromptTokens    int64 // cached ones included, whichever the provider
	CachedTokens    int64
	GeneratedTokens int64

	Streamed bool
	HasToken bool // a stream has carried generated output, not just a role or a ping
	Stopped  bool // the model has given its reason for stopping
	Failed   bool // the body reports an error
	Complete bool // nothing follows but the end of the body
}

// A replyField is the meaning of a value in a reply or in one of its events.
type replyField int

const (
	replyID replyField = iota + 1
	eventType
	output // generated text, reasoning or a tool call, in a stream
	stopReason
	failure

	// The rest are numbers.
	promptTokens // the whole prompt
	inputTokens  // the prompt, less cacheReadTokens and cacheWriteTokens
	cacheReadTokens
	cacheWriteTokens
	cachedTokens // the part of the prompt that was read from the cache
	generatedTokens

	numReplyFields
)

var (
	replyPaths = union(func(api *API) map[string]replyField { return api.replyPaths })
	lastEvents = union(func(api *API) map[string]replyField { return api.lastEvents })
)

// A ReplyReader follows the body of a reply, plain or streamed, in constant
// memory. The zero value is ready for use.
type ReplyReader struct {
	reply   Reply
	counts  [numReplyFields]int64
	sniffed bool // reply.Streamed is known
	events  eventSplitter
	json    rawjson.Stream
	event   event
}

// An event is what has been seen of the current server-sent event. It takes
// effect only once the event has ended.
type event struct {
	head    [len(ChatDone)]byte
	headLen int
	token   bool
	last    bool
}

// Reply returns what is known from the bytes written so far.
func (r *ReplyReader) Reply() Reply {
	reply, n := r.reply, &r.counts
	// A gateway that passes Anthropic's counts on beside prompt_tokens has already added them in.
	reply.PromptTokens = cmp.Or(n[promptTokens], n[inputTokens]+n[cacheReadTokens]+n[cacheWriteTokens])
	reply.CachedTokens = max(n[cachedTokens], n[cacheReadTokens])
	reply.GeneratedTokens = n[generatedTokens]
	return reply
}

// Write reads the next bytes of the body. It ignores what it does not
// understand, and never fails.
func (r *ReplyReader) Write(p []byte) (int, error) {
	n := len(p)
	if !r.sniffed {
		if p = p[rawjson.SkipSpace(p, 0):]; len(p) == 0 {
			return n, nil
		}
		r.sniffed, r.reply.Streamed = true, p[0] != '{'
	}
	if r.reply.Streamed {
		r.events.write(p, r.eventData, r.endEvent)
	} else {
		r.json.Scan(p, r.scalar)
		r.reply.Complete = r.json.Done()
	}
	return n, nil
}

func (r *ReplyReader) eventData(p []byte) {
	if !r.reply.Complete {
		r.event.headLen += copy(r.event.head[r.event.headLen:], p)
		r.json.Scan(p, r.scalar)
	}
}

func (r *ReplyReader) endEvent() {
	r.reply.HasToken = r.reply.HasToken || r.event.token
	if r.event.last || string(r.event.head[:]) == ChatDone {
		r.reply.Complete = true
	}
	r.event = event{}
	r.json.Reset()
}

// replyFieldAt returns the meaning of the value at path, or 0 if it has none.
func replyFieldAt(path []byte) replyField {
	for _, api := range apis {
		if api.envelope != "" && bytes.HasPrefix(path, []byte(api.envelope)) {
			if field := replyPaths[string(path[len(api.envelope)-1:])]; field == replyID || field >= promptTokens {
				return field
			}
			return 0
		}
	}
	return replyPaths[string(path)]
}

func (r *ReplyReader) scalar(path, value []byte, quoted bool) {
	field := replyFieldAt(path)
	if field == eventType && quoted {
		field = lastEvents[string(value)]
		r.event.last = r.event.last || field != 0
	}
	switch {
	case field >= promptTokens && !quoted:
		// Streams repeat counts as running totals, so the last one stands.
		// Forty bits keep sums of absurd counts from overflowing.
		if n, err := strconv.ParseUint(string(value), 10, 40); err == nil && n > 0 {
			r.counts[field] = int64(n)
		}
	case !quoted || len(value) == 0:
	case field == replyID && r.reply.ID == "":
		r.reply.ID = string(value)
	case field == output:
		r.event.token = true
	case field == stopReason:
		r.reply.Stopped = true
	case field == failure:
		r.reply.Failed, r.event.last = true, true
	}
}
