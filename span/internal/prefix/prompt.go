// Package prefix compares each request to a model with the one before it in
// its conversation, as a provider's prompt cache would.
//
// [Parse] finds the prompt in a request body. A [Tracker] infers which conversation
// the prompt continues, and gives the [Change] from that conversation's
// previous prompt: how much was sent again, and where the common prefix ends.
package prefix

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/loopbench/loopbench/internal/httpbody"
	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// A Prompt is a request body and what is needed to compare it.
type Prompt struct {
	provider.Prompt
	body []byte

	systemMessages int  // the number of system prompts at the start of the messages
	unanswered     bool // the history has no reply of the model yet

	head         uint64   // fingerprint of the tools and the system prompts
	fingerprints []uint64 // fingerprint of each message
}

// Parse returns the prompt in a request body, which it keeps, or nil if the
// body holds none or is too large to compare.
func Parse(body []byte) *Prompt {
	if len(body) > httpbody.Max {
		return nil
	}
	sections, err := provider.ReadPrompt(body)
	if err != nil || len(sections.Messages.Items) == 0 {
		return nil
	}
	p := &Prompt{Prompt: sections, body: body}
	p.systemMessages, p.unanswered = sections.Opening()
	p.fingerprints = make([]uint64, len(p.Messages.Items))
	for i, message := range p.Messages.Items {
		p.fingerprints[i] = fingerprint(message)
	}
	for _, item := range slices.Concat(p.Tools.Items, p.System.Items, p.Messages.Items[:p.systemMessages]) {
		p.head += fingerprint(item)
	}
	return p
}

// turns returns the fingerprints of the messages after the system prompts.
func (p *Prompt) turns() []uint64 { return p.fingerprints[p.systemMessages:] }

// size is about how much memory p holds.
func (p *Prompt) size() int {
	const perItem = 32
	return cap(p.body) + perItem*(len(p.fingerprints)+len(p.Tools.Items))
}

var seed = maphash.MakeSeed()

// fingerprint sums the hashes of the strings in a value, leaving out keys and
// the strings that come and go with a cache marker. It is therefore unchanged by a
// moved marker, reordered keys or a string turned into a block. Equal fingerprints
// only suggest a match; the function difference decides.
func fingerprint(value []byte) (sum uint64) {
	var key []byte
	for at := 0; ; {
		n := bytes.IndexByte(value[at:], '"')
		if n < 0 {
			return sum
		}
		s, err := rawjson.Skip(value, at+n)
		if err != nil {
			return sum
		}
		at = rawjson.SkipSpace(value, s.End)
		if at < len(value) && value[at] == ':' {
			key = s.In(value)
		} else if string(key) != `"type"` && string(key) != `"ttl"` {
			sum += maphash.Bytes(seed, s.In(value))
		}
	}
}
