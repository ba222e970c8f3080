package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A Billed is the part of a chat-completions request that becomes the prompt.
// The older functions and function_call fields are folded into the newer ones.
type Billed struct {
	Model     string
	Messages  []BilledMessage
	Functions []BilledSchema
	Format    *BilledSchema // the response format, if it is a JSON schema
	// Opaque is set if the request has anything whose effect on the prompt
	// is not given by the fields above.
	Opaque bool
}

// A BilledMessage is one message of a [Billed] request.
type BilledMessage struct {
	Role, Name string
	Texts      []string // each part of the content that is not media
	Images     []string // the detail of each image: "low", "high", "auto" or ""
	Calls      []BilledCall
	CallID     string // the call that a tool message answers
}

// A BilledCall is an assistant's call of a tool.
type BilledCall struct{ ID, Name, Arguments string }

// A BilledSchema is a function that the model may call, or a format that it
// must answer in. Schema is valid JSON, or empty.
type BilledSchema struct {
	Name, Description string
	Schema            []byte
}

type billedBody struct {
	Model          string            `json:"model"`
	Messages       []json.RawMessage `json:"messages"`
	Functions      []billedSchema    `json:"functions"`
	Tools          []json.RawMessage `json:"tools"`
	ResponseFormat struct {
		Type       string        `json:"type"`
		JSONSchema *billedSchema `json:"json_schema"`
	} `json:"response_format"`

	System           json.RawMessage `json:"system"` // Anthropic's
	Audio            json.RawMessage `json:"audio"`
	DataSources      json.RawMessage `json:"data_sources"` // Azure's
	Prediction       json.RawMessage `json:"prediction"`
	WebSearchOptions json.RawMessage `json:"web_search_options"`
}

type billedSchema struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Schema      json.RawMessage `json:"schema"`
}

type billedFunctionCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type billedMessage struct {
	Role      string          `json:"role"`
	Name      string          `json:"name"`
	Content   json.RawMessage `json:"content"`
	Refusal   string          `json:"refusal"`
	Audio     json.RawMessage `json:"audio"`
	CallID    string          `json:"tool_call_id"`
	ToolCalls []struct {
		ID       string             `json:"id"`
		Function billedFunctionCall `json:"function"`
		Custom   *struct {
			Name  string `json:"name"`
			Input string `json:"input"`
		} `json:"custom"`
	} `json:"tool_calls"`
	FunctionCall *billedFunctionCall `json:"function_call"`
}

// ParseBilled reads a chat-completions request body.
func ParseBilled(body []byte) (*Billed, error) {
	var in billedBody
	if err := decodeBilled(bytes.TrimPrefix(body, []byte("\uFEFF")), &in); err != nil {
		return nil, err
	}
	if in.Messages == nil {
		return nil, errors.New(`no "messages" array: want a chat-completions request`)
	}
	b := &Billed{Model: in.Model, Messages: make([]BilledMessage, 0, len(in.Messages)+1)}
	for _, field := range [][]byte{in.System, in.Audio, in.DataSources, in.Prediction, in.WebSearchOptions} {
		b.Opaque = b.Opaque || rawjson.IsSet(field)
	}
	if rawjson.IsSet(in.System) {
		if err := b.add(billedMessage{Role: "system", Content: in.System}); err != nil {
			return nil, fmt.Errorf("system: %w", err)
		}
	}
	for i, raw := range in.Messages {
		var m billedMessage
		err := decodeBilled(raw, &m)
		if err == nil {
			err = b.add(m)
		}
		if err != nil {
			return nil, fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	for _, f := range in.Functions {
		b.Functions = append(b.Functions, BilledSchema{f.Name, f.Description, f.Parameters})
	}
	for i, raw := range in.Tools {
		if err := b.addTool(raw); err != nil {
			return nil, fmt.Errorf("tools[%d]: %w", i, err)
		}
	}
	if format := in.ResponseFormat; format.JSONSchema != nil {
		b.Format = &BilledSchema{format.JSONSchema.Name, format.JSONSchema.Description, format.JSONSchema.Schema}
	} else if format.Type != "" && format.Type != "text" {
		b.Opaque = true
	}
	return b, nil
}

func (b *Billed) addTool(raw []byte) error {
	var tool struct {
		Function *billedSchema `json:"function"`
	}
	if err := decodeBilled(raw, &tool); err != nil {
		return err
	}
	if f := tool.Function; f != nil {
		b.Functions = append(b.Functions, BilledSchema{f.Name, f.Description, f.Parameters})
		return nil
	}
	// A custom tool, or another vendor's: its definition is the best guide.
	b.Functions = append(b.Functions, BilledSchema{Description: rawjson.Compact(raw)})
	return nil
}

func (b *Billed) add(in billedMessage) error {
	if in.Role == "" {
		return errors.New(`no "role"`)
	}
	m := BilledMessage{Role: in.Role, Name: in.Name, CallID: in.CallID}
	if err := b.addContent(&m, in.Content); err != nil {
		return fmt.Errorf("content: %w", err)
	}
	if in.Refusal != "" {
		m.Texts = append(m.Texts, in.Refusal)
	}
	b.Opaque = b.Opaque || in.Refusal != "" || rawjson.IsSet(in.Audio)
	for _, call := range in.ToolCalls {
		if call.Custom != nil {
			m.Calls = append(m.Calls, BilledCall{call.ID, call.Custom.Name, call.Custom.Input})
		} else {
			m.Calls = append(m.Calls, call.Function.withID(call.ID))
		}
	}
	if in.FunctionCall != nil {
		m.Calls = append(m.Calls, in.FunctionCall.withID(""))
	}
	b.Messages = append(b.Messages, m)
	return nil
}

// withID accepts arguments that are an object, as some vendors' are.
func (f billedFunctionCall) withID(id string) BilledCall {
	call := BilledCall{ID: id, Name: f.Name}
	if json.Unmarshal(f.Arguments, &call.Arguments) != nil {
		call.Arguments = string(f.Arguments)
	}
	return call
}

func (b *Billed) addContent(m *BilledMessage, content []byte) error {
	switch {
	case !rawjson.IsSet(content):
		return nil
	case content[0] == '"':
		m.Texts = make([]string, 1)
		return decodeBilled(content, &m.Texts[0])
	case content[0] != '[':
		return errors.New("want a string or an array of parts")
	}
	var parts []json.RawMessage
	if err := decodeBilled(content, &parts); err != nil {
		return err
	}
	for i, raw := range parts {
		var part struct {
			Type     string          `json:"type"`
			Text     string          `json:"text"`
			ImageURL json.RawMessage `json:"image_url"`
		}
		if err := decodeBilled(raw, &part); err != nil {
			return fmt.Errorf("part %d: %w", i, err)
		}
		b.Opaque = b.Opaque || part.Type != "text"
		switch part.Type {
		case "text":
			m.Texts = append(m.Texts, part.Text)
		case "image_url", "image":
			var image struct {
				Detail string `json:"detail"`
			}
			_ = json.Unmarshal(part.ImageURL, &image) // a bare URL has no detail
			m.Images = append(m.Images, image.Detail)
		case "input_audio", "file", "document":
			// The size of the data says nothing of its tokens.
		default:
			m.Texts = append(m.Texts, string(raw))
		}
	}
	return nil
}

// decodeBilled is json.Unmarshal with errors that speak of the JSON, not of Go types.
func decodeBilled[T any](doc []byte, into *T) error {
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
