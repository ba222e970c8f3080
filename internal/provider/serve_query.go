package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A Query is what a server must know of a request in order to answer it. It
// shares no memory with the request.
type Query struct {
	Model       string
	Stream      bool
	StreamUsage bool // a chat stream ends with a chunk of usage
	MaxTokens   int  // 0 if the request sets no limit

	Turns      int // replies of the model in the history
	ToolRounds int // rounds of tool results since the user last spoke

	// Tool is the function that a reply may call: the one that the request
	// names, or else the first that it offers. Its name is empty if there is none.
	Tool     OfferedTool
	MustCall bool

	historyKey string
	// turns divides the history's items before each reply. It is nil if the
	// history is not an array.
	turns []rawjson.Extent
}

// An OfferedTool is a function that a request lets the model call.
type OfferedTool struct {
	Name   string
	Schema json.RawMessage
}

// CheckBody says where a body stops being valid JSON, if it does.
func CheckBody(body []byte) error {
	if json.Valid(body) {
		return nil
	}
	err := json.Unmarshal(body, new(struct{}))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%w, at byte %d", err, syntax.Offset)
	}
	return fmt.Errorf("the body is not valid JSON: %w", err)
}

// ReadQuery reads a request to e. An error names the member at fault.
//
// It does not validate what it skips, which would be most of its cost. The body
// is valid JSON if each part that [Query.Split] returns is.
func (e Endpoint) ReadQuery(body []byte) (Query, error) {
	top, starts := map[string][]byte{}, map[string]int{}
	_, err := rawjson.Members(body, 0, func(key []byte, value rawjson.Extent) {
		if v := value.In(body); rawjson.IsSet(v) {
			top[string(key)], starts[string(key)] = v, value.Start
		}
	})
	if err != nil {
		return Query{}, errors.New("the body must be a JSON object")
	}

	var q Query
	var options struct {
		IncludeUsage bool `json:"include_usage"`
	}
	var tools []queryTool
	for _, member := range []struct {
		key, want string
		into      any
	}{
		{"model", "a string", &q.Model},
		{"stream", "true or false", &q.Stream},
		{"stream_options", "an object", &options},
		{"tools", "an array of tools", &tools},
	} {
		if v, ok := top[member.key]; ok && json.Unmarshal(v, member.into) != nil {
			return Query{}, fmt.Errorf("%s: must be %s", member.key, member.want)
		}
	}
	q.StreamUsage = options.IncludeUsage
	for _, key := range []string{"max_tokens", "max_completion_tokens", "max_output_tokens"} {
		if v, ok := top[key]; ok && (json.Unmarshal(v, &q.MaxTokens) != nil || q.MaxTokens < 0) {
			return Query{}, fmt.Errorf("%s: must be a whole number, not negative", key)
		}
	}
	if err := q.chooseTool(tools, top["tool_choice"]); err != nil {
		return Query{}, err
	}

	if e != ResponsesEndpoint {
		err = q.readHistory(e, "messages", top["messages"], starts["messages"])
		return q, err
	}
	input, continued := top["input"], top["previous_response_id"] != nil
	if len(input) > 0 && input[0] == '"' || input == nil && continued {
		return q, nil
	}
	err = q.readHistory(e, "input", input, starts["input"])
	if continued && q.ToolRounds > 0 {
		// The earlier rounds are not in the request, so they must count as
		// enough, or the conversation would never end.
		q.ToolRounds = math.MaxInt
	}
	return q, err
}

// A queryTool is a tool, or the choice of one, in the spelling of any endpoint.
type queryTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Parameters  json.RawMessage `json:"parameters"`
	InputSchema json.RawMessage `json:"input_schema"`
	Function    *struct {
		Name       string          `json:"name"`
		Parameters json.RawMessage `json:"parameters"`
	} `json:"function"`
}

// function returns the tool, without a name if it is not a plain function.
func (t queryTool) function() OfferedTool {
	switch {
	case t.Function != nil:
		return OfferedTool{t.Function.Name, t.Function.Parameters}
	case t.InputSchema != nil:
		return OfferedTool{t.Name, t.InputSchema}
	case t.Type == "function", t.Type == "tool":
		return OfferedTool{t.Name, t.Parameters}
	}
	return OfferedTool{}
}

func (q *Query) chooseTool(tools []queryTool, rawChoice []byte) error {
	var choice queryTool
	if rawChoice != nil && json.Unmarshal(rawChoice, &choice.Type) != nil && json.Unmarshal(rawChoice, &choice) != nil {
		return errors.New("tool_choice: must be a string or an object")
	}
	if choice.Type == "none" {
		return nil
	}
	named := choice.function().Name
	for _, tool := range tools {
		if f := tool.function(); f.Name != "" && (named == "" || f.Name == named) {
			q.Tool = f
			q.MustCall = named != "" || choice.Type == "required" || choice.Type == "any"
			return nil
		}
	}
	if named != "" && !slices.ContainsFunc(tools, func(t queryTool) bool { return t.Name == named }) {
		return fmt.Errorf("tool_choice: the request has no tool called %.100q", named)
	}
	return nil
}
