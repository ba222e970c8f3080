package provider

import (
	"fmt"
	"strings"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// An Endpoint is one of the APIs that a model server answers.
type Endpoint int

// The endpoints. The zero value is the one that most servers imitate.
const (
	ChatEndpoint      Endpoint = iota // OpenAI chat completions
	ResponsesEndpoint                 // OpenAI Responses
	MessagesEndpoint                  // Anthropic Messages
)

// EndpointAt returns the endpoint at a URL path. The leading /v1 is optional,
// because OpenAI's clients expect it in the base URL and Anthropic's add it.
func EndpointAt(path string) (e Endpoint, ok bool) {
	switch strings.TrimPrefix(strings.TrimPrefix(path, "/v1"), "/v1") {
	case "/chat/completions":
		return ChatEndpoint, true
	case "/responses":
		return ResponsesEndpoint, true
	case "/messages":
		return MessagesEndpoint, true
	}
	return ChatEndpoint, false
}

// ErrorBody returns the body with which e reports a failure of the given HTTP status.
func (e Endpoint) ErrorBody(status int, message string) []byte {
	openAIType, openAICode, anthropicType := "invalid_request_error", "null", "invalid_request_error"
	switch {
	case status == 404:
		anthropicType = "not_found_error"
	case status == 413:
		anthropicType = "request_too_large"
	case status == 429:
		openAIType, openAICode, anthropicType = "requests", `"rate_limit_exceeded"`, "rate_limit_error"
	case status >= 500:
		openAIType, anthropicType = "server_error", "api_error"
	}
	if e == MessagesEndpoint {
		return fmt.Appendf(nil, `{"type":"error","error":{"type":%q,"message":%s}}`, anthropicType, rawjson.Quote(message))
	}
	return fmt.Appendf(nil, `{"error":{"message":%s,"type":%q,"param":null,"code":%s}}`, rawjson.Quote(message), openAIType, openAICode)
}
