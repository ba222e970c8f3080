package tokencount

import (
	"fmt"

	"github.com/loopbench/loopbench/tokencount/internal/prompt"
)

// Usage is the size of a request's prompt.
type Usage struct {
	// Tokens is what the provider reports as prompt_tokens, or an estimate of it.
	Tokens int
	// Exact is true only where the rule is known to give the billed number:
	// text messages, without tools or a response format, to a known OpenAI model.
	Exact bool
}

// Request counts the prompt of a chat-completions request body: the messages
// with their framing and names, tool definitions, tool calls and results, and
// the response format.
//
// With tools or a response format the count is a close estimate. An image
// counts as a fixed number of tokens, and audio and files count as none. A model
// that [ForModel] does not know is counted as GPT-4o. In none of those cases is
// the result Exact. The error is for a body that is not a chat-completions request.
func Request(body []byte) (Usage, error) {
	request, err := prompt.Parse(body)
	if err != nil {
		return Usage{}, fmt.Errorf("tokencount: request body: %w", err)
	}
	f, _ := familyOf(request.Model)
	enc, err := Load(f.encoding)
	if err != nil {
		return Usage{}, err
	}
	tokens, plain := f.dialect.Count(request, enc.Count)
	return Usage{Tokens: tokens, Exact: plain && f.billed}, nil
}
