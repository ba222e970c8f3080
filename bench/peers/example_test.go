package peers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	goopenai "github.com/sashabaranov/go-openai"

	"github.com/loopbench/loopbench/encode"
	"github.com/loopbench/loopbench/stubmodel"
)

// serveExample starts a stub model that prints each body that reaches it.
func serveExample() *httptest.Server {
	model, err := stubmodel.New(stubmodel.Config{DrainOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Printf("%s\n", body)
		model.ServeHTTP(w, r)
	}))
}

func Example_openAI() {
	server := serveExample()
	defer server.Close()
	ctx, baseURL, apiKey := context.Background(), server.URL+"/v1", "dummy"
	history := []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hello")}

	client := openai.NewClient(option.WithBaseURL(baseURL), option.WithAPIKey(apiKey),
		option.WithHTTPClient(&http.Client{Transport: encode.Transport(nil)}))
	var encoder encode.Incremental[openai.ChatCompletionMessageParamUnion]

	for range 2 {
		array, err := encoder.Encode(history)
		if err != nil {
			log.Fatal(err)
		}
		callCtx, done := encode.Attach(ctx, baseURL+"/chat/completions", map[string]encode.Array{"messages": array})
		reply, err := client.Chat.Completions.New(callCtx, openai.ChatCompletionNewParams{Model: "gpt-4o", Messages: history[:0]})
		if err := errors.Join(err, done()); err != nil {
			log.Fatal(err)
		}
		history = append(history, reply.Choices[0].Message.ToParam(), openai.UserMessage("Go on"))
	}
	// Output:
	// {"messages":[{"content":"Hello","role":"user"}],"model":"gpt-4o"}
	// {"messages":[{"content":"Hello","role":"user"},{"content":"ok","role":"assistant"},{"content":"Go on","role":"user"}],"model":"gpt-4o"}
}

func Example_anthropic() {
	server := serveExample()
	defer server.Close()
	ctx, baseURL, apiKey := context.Background(), server.URL, "dummy"
	history := []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hello"))}
	tools := []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
		Name: "date", InputSchema: anthropic.ToolInputSchemaParam{Properties: map[string]any{}},
	}}}
	const model = "stub"

	client := anthropic.NewClient(anthropicoption.WithBaseURL(baseURL), anthropicoption.WithAPIKey(apiKey),
		anthropicoption.WithHTTPClient(&http.Client{Transport: encode.Transport(nil)}))
	var messageEncoder encode.Incremental[anthropic.MessageParam]
	var toolEncoder encode.Incremental[anthropic.ToolUnionParam]

	messageArray, err := messageEncoder.Encode(history)
	if err != nil {
		log.Fatal(err)
	}
	toolArray, err := toolEncoder.Encode(tools)
	if err != nil {
		log.Fatal(err)
	}
	callCtx, done := encode.Attach(ctx, baseURL+"/v1/messages",
		map[string]encode.Array{"messages": messageArray, "tools": toolArray})
	reply, err := client.Messages.New(callCtx,
		anthropic.MessageNewParams{Model: model, MaxTokens: 1024, Messages: history[:0], Tools: tools[:0]})
	if err := errors.Join(err, done()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Content[0].Text)
	// Output:
	// {"max_tokens":1024,"messages":[{"content":[{"text":"Hello","type":"text"}],"role":"user"}],"model":"stub","tools":[{"input_schema":{"properties":{},"type":"object"},"name":"date"}]}
	// ok
}

func Example_goOpenAI() {
	server := serveExample()
	defer server.Close()
	ctx, config := context.Background(), goopenai.DefaultConfig("dummy")
	config.BaseURL = server.URL + "/v1"
	history := []goopenai.ChatCompletionMessage{{Role: "user", Content: "Hello"}}

	config.HTTPClient = &http.Client{Transport: encode.Transport(nil)}
	client := goopenai.NewClientWithConfig(config)
	var encoder encode.Incremental[goopenai.ChatCompletionMessage]

	array, err := encoder.Encode(history)
	if err != nil {
		log.Fatal(err)
	}
	callCtx, done := encode.Attach(ctx, config.BaseURL+"/chat/completions", map[string]encode.Array{"messages": array})
	reply, err := client.CreateChatCompletion(callCtx, goopenai.ChatCompletionRequest{Model: "gpt-4o"})
	if err := errors.Join(err, done()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Choices[0].Message.Content)
	// Output:
	// {"model":"gpt-4o","messages":[{"role":"user","content":"Hello"}],"stream":false}
	// ok
}
