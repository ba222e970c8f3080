package peers

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	goopenai "github.com/sashabaranov/go-openai"

	"github.com/loopbench/loopbench/encode"
	"github.com/loopbench/loopbench/internal/chat"
)

// An sdk drives one client library, whose messages are M and whose tools are T.
type sdk[M, T any] struct {
	name    string
	path    string // of a call, below the server's URL
	key     string // of the history in a request
	message func(chat.Message) M
	tools   []T
	// mark sets or clears, in place, a cache_control marker or the nearest thing to one.
	mark    func(m *M, on bool)
	connect func(url string, client *http.Client) sender[M, T]
}

// A sender makes one call of the model and returns the text of the reply.
type sender[M, T any] func(ctx context.Context, messages []M, tools []T, stream bool) (string, error)

func (s sdk[M, T]) convert(history []chat.Message) []M {
	messages := make([]M, len(history))
	for i, m := range history {
		messages[i] = s.message(m)
	}
	return messages
}

// incremental returns a sender that is the SDK with package encode dropped in.
func (s sdk[M, T]) incremental(url string, base http.RoundTripper) sender[M, T] {
	send := s.connect(url, &http.Client{Transport: encode.Transport(base)})
	var messageEncoder encode.Incremental[M]
	var toolEncoder encode.Incremental[T]
	return func(ctx context.Context, messages []M, tools []T, stream bool) (string, error) {
		messageArray, err := messageEncoder.Encode(messages)
		if err != nil {
			return "", err
		}
		toolArray, err := toolEncoder.Encode(tools)
		if err != nil {
			return "", err
		}
		ctx, done := encode.Attach(ctx, url+s.path, map[string]encode.Array{s.key: messageArray, "tools": toolArray})
		reply, err := send(ctx, messages[:0], tools[:0], stream)
		return reply, errors.Join(err, done())
	}
}

const dummyKey = "dummy"

var schema = map[string]any{
	"type":       "object",
	"properties": map[string]any{"command": map[string]any{"type": "string", "description": "a && b > c"}},
}

func contentOf(m chat.Message) string { return chat.Message{Content: m.Content}.Text() }

type (
	openaiMessage = openai.ChatCompletionMessageParamUnion
	openaiTool    = openai.ChatCompletionToolUnionParam
)

func newOpenAI(url string, client *http.Client) openai.Client {
	return openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey(dummyKey), option.WithHTTPClient(client))
}

var openaiSDK = sdk[openaiMessage, openaiTool]{
	name:    "openai-go",
	path:    "/v1/chat/completions",
	key:     "messages",
	message: toOpenAI,
	tools:   []openaiTool{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "bash", Parameters: schema})},
	mark: func(m *openaiMessage, on bool) {
		var extra map[string]any
		if on {
			extra = map[string]any{"cache_control": map[string]any{"type": "ephemeral"}}
		}
		switch {
		case m.OfTool != nil:
			m.OfTool.SetExtraFields(extra)
		case m.OfUser != nil:
			m.OfUser.SetExtraFields(extra)
		case m.OfAssistant != nil:
			m.OfAssistant.SetExtraFields(extra)
		}
	},
	connect: func(url string, httpClient *http.Client) sender[openaiMessage, openaiTool] {
		client := newOpenAI(url, httpClient)
		return func(ctx context.Context, messages []openaiMessage, tools []openaiTool, stream bool) (text string, err error) {
			params := openai.ChatCompletionNewParams{Model: "gpt-4o", Messages: messages, Tools: tools}
			if !stream {
				reply, err := client.Chat.Completions.New(ctx, params)
				if err != nil {
					return "", err
				}
				return reply.Choices[0].Message.Content, nil
			}
			events := client.Chat.Completions.NewStreaming(ctx, params)
			defer func() { err = errors.Join(err, events.Close()) }()
			for events.Next() {
				for _, choice := range events.Current().Choices {
					text += choice.Delta.Content
				}
			}
			return text, events.Err()
		}
	},
}

func toOpenAI(m chat.Message) openaiMessage {
	switch m.Role {
	case "system", "developer":
		return openai.SystemMessage(contentOf(m))
	case "tool":
		return openai.ToolMessage(contentOf(m), m.ToolCallID)
	case "assistant":
		var reply openai.ChatCompletionAssistantMessageParam
		if m.Content != nil {
			reply.Content.OfString = openai.String(*m.Content)
		}
		for _, call := range m.ToolCalls {
			reply.ToolCalls = append(reply.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
				OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
					ID:       call.ID,
					Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Function.Name, Arguments: call.Function.Arguments},
				},
			})
		}
		return openaiMessage{OfAssistant: &reply}
	}
	return openai.UserMessage(contentOf(m))
}

var anthropicSDK = sdk[anthropic.MessageParam, anthropic.ToolUnionParam]{
	name:    "anthropic-sdk-go",
	path:    "/v1/messages",
	key:     "messages",
	message: toAnthropic,
	tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
		Name: "bash", InputSchema: anthropic.ToolInputSchemaParam{Properties: schema["properties"]},
	}}},
	mark: func(m *anthropic.MessageParam, on bool) {
		var marker anthropic.CacheControlEphemeralParam
		if on {
			marker = anthropic.NewCacheControlEphemeralParam()
		}
		if m.OfUser != nil {
			*m.OfUser.Content[0].GetCacheControl() = marker
		} else {
			*m.OfAssistant.Content[0].GetCacheControl() = marker
		}
	},
	connect: func(url string, httpClient *http.Client) sender[anthropic.MessageParam, anthropic.ToolUnionParam] {
		client := anthropic.NewClient(anthropicoption.WithoutEnvironmentDefaults(),
			anthropicoption.WithBaseURL(url), anthropicoption.WithAPIKey(dummyKey), anthropicoption.WithHTTPClient(httpClient))
		return func(ctx context.Context, messages []anthropic.MessageParam, tools []anthropic.ToolUnionParam, stream bool) (text string, err error) {
			params := anthropic.MessageNewParams{Model: "stub", MaxTokens: 1024, Messages: messages, Tools: tools}
			if !stream {
				reply, err := client.Messages.New(ctx, params)
				if err != nil {
					return "", err
				}
				return reply.Content[0].Text, nil
			}
			events := client.Messages.NewStreaming(ctx, params)
			defer func() { err = errors.Join(err, events.Close()) }()
			for events.Next() {
				text += events.Current().Delta.Text
			}
			return text, events.Err()
		}
	},
}

// toAnthropic keeps a tool's input as raw JSON, as the SDK's own ToParam does.
func toAnthropic(m chat.Message) anthropic.MessageParam {
	if m.Role == "tool" {
		return anthropic.NewUserMessage(anthropic.NewToolResultBlock(m.ToolCallID, contentOf(m), false))
	}
	var blocks []anthropic.ContentBlockParamUnion
	if text := contentOf(m); text != "" || len(m.ToolCalls) == 0 {
		blocks = append(blocks, anthropic.NewTextBlock(text))
	}
	for _, call := range m.ToolCalls {
		var input any = json.RawMessage(call.Function.Arguments)
		if !json.Valid([]byte(call.Function.Arguments)) {
			input = map[string]any{"arguments": call.Function.Arguments}
		}
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, input, call.Function.Name))
	}
	if m.Role == "assistant" {
		return anthropic.NewAssistantMessage(blocks...)
	}
	return anthropic.NewUserMessage(blocks...)
}

var goopenaiSDK = sdk[goopenai.ChatCompletionMessage, goopenai.Tool]{
	name: "go-openai",
	path: "/v1/chat/completions",
	key:  "messages",
	message: func(m chat.Message) goopenai.ChatCompletionMessage {
		out := goopenai.ChatCompletionMessage{Role: m.Role, Content: contentOf(m), ToolCallID: m.ToolCallID}
		for _, call := range m.ToolCalls {
			out.ToolCalls = append(out.ToolCalls, goopenai.ToolCall{
				ID: call.ID, Type: goopenai.ToolTypeFunction,
				Function: goopenai.FunctionCall{Name: call.Function.Name, Arguments: call.Function.Arguments},
			})
		}
		return out
	},
	tools: []goopenai.Tool{{Type: goopenai.ToolTypeFunction, Function: &goopenai.FunctionDefinition{Name: "bash", Parameters: schema}}},
	mark: func(m *goopenai.ChatCompletionMessage, on bool) {
		// Its messages have no place for cache_control.
		if m.Name = ""; on {
			m.Name = "cache_control"
		}
	},
	connect: func(url string, httpClient *http.Client) sender[goopenai.ChatCompletionMessage, goopenai.Tool] {
		config := goopenai.DefaultConfig(dummyKey)
		config.BaseURL, config.HTTPClient = url+"/v1", httpClient
		client := goopenai.NewClientWithConfig(config)
		return func(ctx context.Context, messages []goopenai.ChatCompletionMessage, tools []goopenai.Tool, stream bool) (text string, err error) {
			request := goopenai.ChatCompletionRequest{Model: "gpt-4o", Messages: messages, Tools: tools}
			if !stream {
				reply, err := client.CreateChatCompletion(ctx, request)
				if err != nil {
					return "", err
				}
				return reply.Choices[0].Message.Content, nil
			}
			events, err := client.CreateChatCompletionStream(ctx, request)
			if err != nil {
				return "", err
			}
			defer func() { err = errors.Join(err, events.Close()) }()
			for {
				event, err := events.Recv()
				if errors.Is(err, io.EOF) {
					return text, nil
				} else if err != nil {
					return "", err
				}
				for _, choice := range event.Choices {
					text += choice.Delta.Content
				}
			}
		}
	},
}
