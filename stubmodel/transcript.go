package stubmodel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/provider"

	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/textfile"
)

// A reply is a turn of the model in a transcript.
type reply struct {
	text  string
	calls []chat.ToolCall
}

func readReplies(transcript []byte) ([]reply, error) {
	decoded, err := textfile.Decode(bytes.NewReader(transcript))
	if err == nil {
		transcript, err = io.ReadAll(io.LimitReader(decoded, maxBody+1))
	}
	if err != nil {
		return nil, fmt.Errorf("transcript: %w", err)
	}
	if len(transcript) > maxBody {
		return nil, fmt.Errorf("transcript: larger than the limit of %d MB", maxBody>>20)
	}
	c, err := corpus.Parse("transcript", transcript)
	if err != nil {
		return nil, err
	}
	var replies []reply
	for _, m := range chat.AsChatHistory(c.Messages) {
		if m.StartsReply() {
			replies = append(replies, reply{chat.Message{Content: m.Content}.Text(), m.ToolCalls})
		}
	}
	if replies == nil {
		return nil, errors.New("transcript: it has no assistant message to play")
	}
	return replies, nil
}

func (r reply) play(a *provider.Answer, e provider.Endpoint) {
	a.Text = r.text
	for i, call := range r.calls {
		id, arguments := call.ID, call.Function.Arguments
		if id == "" {
			id = fmt.Sprintf("call_%s_%d", a.ID, i)
		}
		// OpenAI's arguments are a string, and may be as broken as they were recorded.
		isObject := strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments))
		if e == provider.MessagesEndpoint && !isObject {
			arguments = "{}"
		}
		a.Calls = append(a.Calls, provider.AnswerCall{ID: id, Name: call.Function.Name, Arguments: arguments})
	}
}
