package peers

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/auth"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
)

// With workload identity, an SDK fetches a token with the call's own context and
// HTTP client, before it sends the call.
func TestTheTokenEndpointNeverGetsTheHistory(t *testing.T) {
	const secret = "a private conversation"
	calls := map[string]func(ctx context.Context, url string, client *http.Client) error{
		openaiSDK.path:    callOpenAIAsWorkload,
		anthropicSDK.path: callAnthropicAsWorkload,
	}
	array := arrayOf(t, []map[string]string{{"role": "user", "content": secret}})
	for path, call := range calls {
		for _, how := range []string{"Attach", "WithArray"} {
			t.Run(how+path, func(t *testing.T) {
				model, tokenRequests := startStub(t), make(chan string, 8)
				url, client := serveWithTokens(t, model, tokenRequests)
				ctx, done := encode.WithArray(t.Context(), "messages", array), func() error { return nil }
				if how == "Attach" {
					ctx, done = encode.Attach(t.Context(), url+path, map[string]encode.Array{"messages": array})
				}
				require.NoError(t, call(ctx, url, client))
				require.NoError(t, done())

				require.Len(t, tokenRequests, 1)
				tokenRequest := <-tokenRequests
				assert.Contains(t, tokenRequest, "grant_type")
				assert.NotContains(t, tokenRequest, "messages")
				assert.Contains(t, model.take()[0].body, secret)
			})
		}
	}
}

// serveWithTokens serves the model and a token endpoint on loopback, and returns
// a client that can reach nothing else.
func serveWithTokens(t *testing.T, model *stub, tokenRequests chan<- string) (url string, client *http.Client) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/oauth/token") {
			model.Config.Handler.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		tokenRequests <- string(body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token":"dummy","token_type":"Bearer","expires_in":3600,`+
			`"issued_token_type":"urn:ietf:params:oauth:token-type:access_token"}`)
	}))
	t.Cleanup(server.Close)
	return server.URL, &http.Client{
		Transport: toLoopback{server.Listener.Addr().String(), encode.Transport(server.Client().Transport)},
	}
}

// toLoopback gives every request a loopback URL, since openai-go's token URL cannot be set.
type toLoopback struct {
	host string
	next http.RoundTripper
}

func (l toLoopback) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host, req.Host = "http", l.host, l.host
	return l.next.RoundTrip(req)
}

type dummyIdentity struct{}

func (dummyIdentity) TokenType() auth.SubjectTokenType { return auth.SubjectTokenTypeJWT }

func (dummyIdentity) GetToken(context.Context, auth.HTTPDoer) (string, error) { return dummyKey, nil }

func callOpenAIAsWorkload(ctx context.Context, url string, httpClient *http.Client) error {
	client := openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithHTTPClient(httpClient),
		option.WithWorkloadIdentity(auth.WorkloadIdentity{
			IdentityProviderID: "dummy", ServiceAccountID: "dummy", Provider: dummyIdentity{},
		}))
	_, err := client.Chat.Completions.New(ctx, openai.ChatCompletionNewParams{Model: "gpt-4o"})
	return err
}

func callAnthropicAsWorkload(ctx context.Context, url string, httpClient *http.Client) error {
	client := anthropic.NewClient(anthropicoption.WithoutEnvironmentDefaults(),
		anthropicoption.WithBaseURL(url), anthropicoption.WithHTTPClient(httpClient),
		anthropicoption.WithFederationTokenProvider(
			func(context.Context) (string, error) { return dummyKey, nil },
			anthropicoption.FederationOptions{FederationRuleID: "dummy", OrganizationID: "dummy"}))
	_, err := client.Messages.New(ctx, anthropic.MessageNewParams{Model: "stub", MaxTokens: 1024})
	return err
}
