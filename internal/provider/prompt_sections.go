package provider

import (
	"strings"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// IsModelPath reports whether a POST to a URL path asks a model for a reply.
// Gateways put anything before the last segments. Many services that are no
// model have a path ending in /messages, so that takes Anthropic's version
// header or its /v1 too.
func IsModelPath(path string, anthropicHeader bool) bool {
	path = strings.TrimSuffix(path, "/")
	if before, ok := strings.CutSuffix(path, "/messages"); ok {
		return anthropicHeader || before == "" || strings.HasSuffix(before, "/v1")
	}
	return strings.HasSuffix(path, "/chat/completions") || strings.HasSuffix(path, "/responses")
}

// PromptSections is the parts of a request that providers cache, in the order
// in which they cache them, whatever the order in the body.
type PromptSections struct {
	Tools, System, Messages PromptSection

	Model string
	// Continues is the id of the reply or conversation whose history the
	// provider holds, in which case Messages has only what is new.
	Continues string
}

// A PromptSection is one member of a request. Its items share the body's memory.
type PromptSection struct {
	Key   string // empty if the request has no such member
	Items [][]byte
	List  bool // Items are the member's elements, and not its one value
}

// ReadPromptSections finds the prompt in the body of an OpenAI chat, OpenAI
// Responses or Anthropic Messages request.
func ReadPromptSections(body []byte) (p PromptSections, err error) {
	var listErr error
	section := func(key, value []byte, split bool) PromptSection {
		s := PromptSection{Key: string(key), List: split && value[0] == '['}
		if !s.List {
			s.Items = [][]byte{value}
		} else if _, err := rawjson.Elements(value, 0, func(e rawjson.Extent) { s.Items = append(s.Items, e.In(value)) }); err != nil {
			listErr = err
		}
		return s
	}
	_, err = rawjson.Members(body, 0, func(key []byte, at rawjson.Extent) {
		value := at.In(body)
		if !rawjson.IsSet(value) {
			return
		}
		switch string(key) {
		case "tools", "functions":
			p.Tools = section(key, value, true)
		case "system", "instructions":
			p.System = section(key, value, false)
		case "messages", "input":
			p.Messages = section(key, value, true)
		case "model":
			p.Model = rawjson.Unquote(value)
		case "previous_response_id":
			p.Continues = rawjson.Unquote(value)
		case "conversation":
			if p.Continues = rawjson.Unquote(value); p.Continues == "" {
				p.Continues = promptMember(value, "id")
			}
		}
	})
	if err == nil {
		err = listErr
	}
	return p, err
}

// Opening returns how many messages at the start are system prompts, and
// whether the model has yet to speak in the rest.
func (p *PromptSections) Opening() (system int, unanswered bool) {
	if !p.Messages.List {
		return 0, true
	}
	for i, message := range p.Messages.Items {
		switch promptMember(message, "role") {
		case "system", "developer":
			if i == system {
				system++
			}
		case "user":
		default:
			return system, false
		}
	}
	return system, true
}

// A PromptField says what a key within a prompt holds.
type PromptField int

// The kinds of field. Only the providers' own keys are anything but foreign, so
// a path made of the others holds none of a user's text.
const (
	ForeignField PromptField = iota
	OpaqueField              // a string, or a value whose keys the user chose
	NestedField              // objects whose keys are the provider's again
	ContentField             // a string, or the blocks for which a string is shorthand
	MarkerField              // a cache marker, which is no part of the prompt
)

// PromptFieldOf returns the kind of the field with the given key.
func PromptFieldOf(key []byte) PromptField {
	switch string(key) {
	case "cache_control":
		return MarkerField
	case "content", "system", "instructions", "output":
		return ContentField
	case "function", "custom", "tool_calls", "function_call", "source", "image_url", "summary":
		return NestedField
	case "type", "role", "name", "id", "text", "description", "strict", "status", "refusal",
		"parameters", "input_schema", "arguments", "input",
		"tool_call_id", "tool_use_id", "call_id", "is_error",
		"thinking", "signature", "reasoning_content", "encrypted_content", "data", "url":
		return OpaqueField
	}
	return ForeignField
}

// PlainTextOf returns the JSON string in a block that holds text and nothing
// else but a cache marker. Providers read a string content as one such block.
func PlainTextOf(block []byte) (text []byte, ok bool) {
	typed, other := false, false
	_, err := rawjson.Members(block, 0, func(key []byte, at rawjson.Extent) {
		switch value := at.In(block); string(key) {
		case "type":
			kind := rawjson.Unquote(value)
			typed = kind == "text" || kind == "input_text"
		case "text":
			text = value
		default:
			other = other || PromptFieldOf(key) != MarkerField
		}
	})
	return text, err == nil && typed && !other && len(text) > 0 && text[0] == '"'
}

// promptMember returns an object's string member, or "" if there is none.
func promptMember(object []byte, name string) (s string) {
	_, _ = rawjson.Members(object, 0, func(key []byte, at rawjson.Extent) {
		if string(key) == name {
			s = rawjson.Unquote(at.In(object))
		}
	})
	return s
}
