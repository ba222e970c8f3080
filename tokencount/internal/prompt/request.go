package prompt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A Request is the part of a chat-completions request that becomes the prompt.
// The older functions and function_call fields are folded into the newer ones.
type Request struct {
	Model     string
	Messages  []message
	Functions []definition
	Format    *definition // the response format, if it is a JSON schema
	// Opaque is set if the request has anything whose effect on the prompt
	// is not given by the fields above.
	Opaque bool
}

// A message is one message of a [Request].
type message struct {
	Role, Name string
	Texts      []string // each part of the content that is not media
	Images     []string // the detail of each image: "low", "high", "auto" or ""
	Calls      []toolCall
	CallID     string // the call that a tool message answers
}

// A toolCall is an assistant's call of a tool.
type toolCall struct{ ID, Name, Arguments string }

// A definition is a function that the model may call, or a format that it
// must answer in.
type definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // of a function
	Schema      json.RawMessage `json:"schema"`     // of a format
}

type requestJSON struct {
	Model          string            `json:"model"`
	Messages       []json.RawMessage `json:"messages"`
	Functions      []definition      `json:"functions"`
	Tools          []json.RawMessage `json:"tools"`
	ResponseFormat struct {
		Type       string      `json:"type"`
		JSONSchema *definition `json:"json_schema"`
	} `json:"response_format"`

	System           json.RawMessage `json:"system"` // Anthropic's
	Audio            json.RawMessage `json:"audio"`
	DataSources      json.RawMessage `json:"data_sources"` // Azure's
	Prediction       json.RawMessage `json:"prediction"`
	WebSearchOptions json.RawMessage `json:"web_search_options"`
}

type callJSON struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type messageJSON struct {
	Role      string          `json:"role"`
	Name      string          `json:"name"`
	Content   json.RawMessage `json:"content"`
	Refusal   string          `json:"refusal"`
	Audio     json.RawMessage `json:"audio"`
	CallID    string          `json:"tool_call_id"`
	ToolCalls []struct {
		ID       string   `json:"id"`
		Function callJSON `json:"function"`
		Custom   *struct {
			Name  string `json:"name"`
			Input string `json:"input"`
		} `json:"custom"`
	} `json:"tool_calls"`
	FunctionCall *callJSON `json:"function_call"`
}

// Parse reads a chat-completions request body.
func Parse(body []byte) (*Request, error) {
	var in requestJSON
	if err := decode(bytes.TrimPrefix(body, []byte("\uFEFF")), &in); err != nil {
		return nil, err
	}
	if in.Messages == nil {
		return nil, errors.New(`no "messages" array: want a chat-completions request`)
	}
	r := &Request{Model: in.Model, Messages: make([]message, 0, len(in.Messages)+1)}
	for _, field := range [][]byte{in.System, in.Audio, in.DataSources, in.Prediction, in.WebSearchOptions} {
		r.Opaque = r.Opaque || rawjson.IsSet(field)
	}
	if rawjson.IsSet(in.System) {
		if err := r.add(messageJSON{Role: "system", Content: in.System}); err != nil {
			return nil, fmt.Errorf("system: %w", err)
		}
	}
	for i, raw := range in.Messages {
		var m messageJSON
		err := decode(raw, &m)
		if err == nil {
			err = r.add(m)
		}
		if err != nil {
			return nil, fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	r.Functions = append(r.Functions, in.Functions...)
	for i, raw := range in.Tools {
		var tool struct {
			Function *definition `json:"function"`
		}
		if err := decode(raw, &tool); err != nil {
			return nil, fmt.Errorf("tools[%d]: %w", i, err)
		}
		if tool.Function == nil {
			// A custom tool, or another vendor's: its JSON is the best estimate of its size.
			tool.Function = &definition{Description: rawjson.Compact(raw)}
		}
		r.Functions = append(r.Functions, *tool.Function)
	}
	r.Format = in.ResponseFormat.JSONSchema
	if kind := in.ResponseFormat.Type; r.Format == nil && kind != "" && kind != "text" {
		r.Opaque = true
	}
	return r, nil
}

func (r *Request) add(in messageJSON) error {
	if in.Role == "" {
		return errors.New(`no "role"`)
	}
	m := message{Role: in.Role, Name: in.Name, CallID: in.CallID}
	if err := r.addContent(&m, in.Content); err != nil {
		return fmt.Errorf("content: %w", err)
	}
	if in.Refusal != "" {
		m.Texts = append(m.Texts, in.Refusal)
	}
	r.Opaque = r.Opaque || in.Refusal != "" || rawjson.IsSet(in.Audio)
	for _, call := range in.ToolCalls {
		if call.Custom != nil {
			m.Calls = append(m.Calls, toolCall{call.ID, call.Custom.Name, call.Custom.Input})
		} else {
			m.Calls = append(m.Calls, call.Function.withID(call.ID))
		}
	}
	if in.FunctionCall != nil {
		m.Calls = append(m.Calls, in.FunctionCall.withID(""))
	}
	r.Messages = append(r.Messages, m)
	return nil
}

// withID accepts arguments that are an object, as some vendors' are.
func (f callJSON) withID(id string) toolCall {
	call := toolCall{ID: id, Name: f.Name}
	if json.Unmarshal(f.Arguments, &call.Arguments) != nil {
		call.Arguments = string(f.Arguments)
	}
	return call
}

func (r *Request) addContent(m *message, content []byte) error {
	switch {
	case !rawjson.IsSet(content):
		return nil
	case content[0] == '"':
		m.Texts = make([]string, 1)
		return decode(content, &m.Texts[0])
	case content[0] != '[':
		return errors.New("want a string or an array of parts")
	}
	var parts []json.RawMessage
	if err := decode(content, &parts); err != nil {
		return err
	}
	for i, raw := range parts {
		var part struct {
			Type     string          `json:"type"`
			Text     string          `json:"text"`
			ImageURL json.RawMessage `json:"image_url"`
		}
		if err := decode(raw, &part); err != nil {
			return fmt.Errorf("part %d: %w", i, err)
		}
		r.Opaque = r.Opaque || part.Type != "text"
		switch part.Type {
		case "text":
			m.Texts = append(m.Texts, part.Text)
		case "image_url", "image":
			m.Images = append(m.Images, rawjson.ObjectOf(part.ImageURL).Text("detail"))
		case "input_audio", "file", "document":
			// Their tokens cannot be estimated from the size of the data.
		default:
			m.Texts = append(m.Texts, string(raw))
		}
	}
	return nil
}

// decode is json.Unmarshal with errors that speak of the JSON, not of Go types.
func decode[T any](doc []byte, into *T) error {
	err := json.Unmarshal(doc, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.Offset, err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("want an object, got a JSON %s", wrong.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return err
}
