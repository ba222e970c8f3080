package tokencount

import (
	"encoding/json"
	"fmt"
)

// Usage is the size of a request's prompt.
type Usage struct {
	Tokens int
	// Exact is true if Tokens is known to be what the provider bills.
	Exact bool
}

// Request counts the prompt of a chat-completions request body.
func Request(body []byte) (Usage, error) {
	var request struct {
		Model    string
		Messages []struct {
			Role      string
			Content   json.RawMessage
			ToolCalls json.RawMessage `json:"tool_calls"`
		}
		Tools json.RawMessage
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return Usage{}, fmt.Errorf("tokencount: request body: %w", err)
	}
	enc, err := ForModel(request.Model)
	if err != nil {
		if enc, err = Load(o200kBase); err != nil {
			return Usage{}, err
		}
	}
	tokens := 3 + enc.Count(string(request.Tools))
	for _, m := range request.Messages {
		var text string
		if json.Unmarshal(m.Content, &text) != nil {
			text = string(m.Content)
		}
		tokens += 3 + enc.Count(m.Role) + enc.Count(text) + enc.Count(string(m.ToolCalls))
	}
	return Usage{Tokens: tokens}, nil
}
