// Package endpoint gives the stub the server's side of each provider's API.
//
// [ReadQuery] reduces a request to a [Query], from which the stub makes an
// [Answer]. Neither depends on the API. An [Endpoint] then writes the answer in
// its API's shape, as one body or as stream events. Each endpoint is one file.
package endpoint

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// An Endpoint reads the requests of one API and writes its replies.
type Endpoint interface {
	// API describes the API that the endpoint serves.
	API() *provider.API
	// AsChat returns the chat request nearest to a request, for counting its tokens.
	AsChat(body []byte) ([]byte, error)
	// Arguments returns the arguments of a recorded tool call as the API can send them.
	Arguments(recorded string) string
	// Body returns a as a reply that is not streamed.
	Body(a *Answer) []byte
	// Events returns a as a stream. withUsage is the query's StreamUsage.
	Events(a *Answer, withUsage bool) []Event
	// ErrorBody returns the body that reports a failure with the given HTTP status.
	ErrorBody(status int, message string) []byte

	// readHistory completes q from the members of a request.
	readHistory(q *Query, r request) error
}

// All lists the endpoints.
var All = []Endpoint{completions{}, responses{}, messages{}}

// For returns the endpoint at a request's path. If there is none, it returns
// false and the endpoint whose errors the client is most likely to understand.
func For(r *http.Request) (Endpoint, bool) {
	// OpenAI's clients expect /v1 in the base URL and Anthropic's add it, so it may occur twice or not at all.
	path, rooted := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/v1"), "/v1"), "/")
	for _, e := range All {
		if rooted && path == e.API().Path {
			return e, true
		}
	}
	if provider.FromAnthropicClient(r.Header) {
		return messages{}, false
	}
	return completions{}, false
}

// defaults is embedded in each endpoint. Its methods follow Chat Completions, and
// an endpoint replaces those in which its API differs.
type defaults struct{}

func (defaults) AsChat(body []byte) ([]byte, error) { return body, nil }

// Arguments are sent as a string, which need not hold valid JSON.
func (defaults) Arguments(recorded string) string { return recorded }

func (defaults) readHistory(q *Query, r request) error { return q.readItems(r, speakerByRole) }

func (defaults) ErrorBody(status int, message string) []byte {
	kind, code := "invalid_request_error", "null"
	switch {
	case status == http.StatusTooManyRequests:
		kind, code = "requests", `"rate_limit_exceeded"`
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return fmt.Appendf(nil, `{"error":{"message":%s,"type":%q,"param":null,"code":%s}}`,
		rawjson.Quote(message), kind, code)
}
