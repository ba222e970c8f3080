package encode_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
)

const (
	modelURL    = "http://127.0.0.1/v1/chat/completions"
	withHistory = `{"messages":["secret"]}`
)

// sent returns the body that Transport passes on for a POST.
func sent(ctx context.Context, t *testing.T, url, body string) string {
	t.Helper()
	out, err := pass(post(ctx, t, url, strings.NewReader(body)))
	require.NoError(t, err)
	return readAll(t, out.Body)
}

func attach(t *testing.T, endpoint string) (context.Context, func() error) {
	return encode.Attach(t.Context(), endpoint, map[string]encode.Array{"messages": arrayOf(t, "secret")})
}

func requireOthersPassUntouched(ctx context.Context, t *testing.T) {
	t.Helper()
	for _, url := range []string{
		"http://127.0.0.2/v1/chat/completions", "http://127.0.0.1:81/v1/chat/completions",
		"https://127.0.0.1/v1/chat/completions", "http://127.0.0.1/v1/search", modelURL + "/more",
	} {
		for _, body := range []string{`{"q":"weather"}`, `{"messages":[]}`, `{"messages":[1]}`, `not JSON`} {
			require.Equal(t, body, sent(ctx, t, url, body), url)
		}
	}
}

func TestAttachedArraysGoOnlyToTheirEndpoint(t *testing.T) {
	ctx, done := attach(t, "HTTP://127.0.0.1:80/v1//chat/completions/")
	requireOthersPassUntouched(ctx, t)
	require.Equal(t, withHistory, sent(ctx, t, modelURL, `{}`))
	requireOthersPassUntouched(ctx, t)
	require.Equal(t, withHistory, sent(ctx, t, modelURL+"?attempt=2", `{}`))
	require.Equal(t, `{"messages":[1]}`, sent(ctx, t, modelURL, `{"messages":[1]}`), "a sub-agent's own call")
	require.NoError(t, done())
	require.Equal(t, `{}`, sent(ctx, t, modelURL, `{}`), "after done")
}

func TestAQueryCanNameTheEndpoint(t *testing.T) {
	ctx, done := attach(t, loopback+"proxy?to=model")
	require.Equal(t, `{}`, sent(ctx, t, loopback+"proxy?to=search", `{}`))
	require.Equal(t, `{}`, sent(ctx, t, loopback+"proxy", `{}`))
	require.Equal(t, withHistory, sent(ctx, t, loopback+"proxy?attempt=1&to=model", `{}`))
	require.NoError(t, done())
}

func TestTheFirstEndpointKeepsAnArray(t *testing.T) {
	ctx := encode.WithArray(t.Context(), "messages", arrayOf(t, "secret"))
	_, err := pass(post(ctx, t, "http://127.0.0.2/", strings.NewReader("not JSON")))
	require.Error(t, err, "a request that fails takes nothing")
	require.Equal(t, withHistory, sent(ctx, t, modelURL, `{}`))
	requireOthersPassUntouched(ctx, t)
	require.Equal(t, withHistory, sent(ctx, t, modelURL, `{}`))
}

func TestOnlyOneOfSimultaneousEndpointsGetsAnArray(t *testing.T) {
	for range 300 {
		ctx := encode.WithArray(t.Context(), "messages", arrayOf(t, "secret"))
		var takers atomic.Int32
		var requests sync.WaitGroup
		for _, path := range []string{"a", "b", "c", "d"} {
			requests.Go(func() {
				if sent(ctx, t, loopback+path, `{}`) != `{}` {
					takers.Add(1)
				}
			})
		}
		requests.Wait()
		require.EqualValues(t, 1, takers.Load())
	}
}

func TestTokenRequestsPassUntouched(t *testing.T) {
	ctx := encode.WithArray(t.Context(), "messages", arrayOf(t, "secret"))
	for path, body := range map[string]string{
		"oauth/token":     `{"assertion":"x"}`,
		"v1/oauth/token/": `a=b`,
		"exchange":        `{"subject_token":"x", "grant_type":"token-exchange"}`,
		"token":           `client_id=x&grant_type=client_credentials`,
	} {
		require.Equal(t, body, sent(ctx, t, loopback+path, body))
	}
	require.Equal(t, `{"about":"&grant_type=x","messages":["secret"]}`, sent(ctx, t, modelURL, `{"about":"&grant_type=x"}`))
}

func TestArraysThatNothingTookAreAnError(t *testing.T) {
	_, done := attach(t, modelURL)
	require.ErrorContains(t, done(), "use encode.Transport?")

	ctx, done := attach(t, modelURL+"?key=hush")
	sent(ctx, t, "http://user:hush@127.0.0.1/v1/responses?key=hush", `{}`)
	require.EqualError(t, done(), "encode: the arrays were not sent: they are for "+modelURL+
		", but the request went to http://127.0.0.1/v1/responses")

	ctx, done = attach(t, modelURL)
	_, err := pass(post(ctx, t, modelURL, strings.NewReader(`{"messages":[1]}`)))
	require.Error(t, err)
	require.ErrorContains(t, done(), "could not take them")

	for _, endpoint := range []string{"", "/v1/chat/completions", "127.0.0.1:80/v1"} {
		ctx, done := attach(t, endpoint)
		require.Equal(t, `{}`, sent(ctx, t, modelURL, `{}`))
		require.ErrorContains(t, done(), "not an absolute URL")
	}
}

// A tool that calls a model of its own must not pass on its caller's arrays.
func TestAttachDropsInheritedArrays(t *testing.T) {
	ctx, done := encode.Attach(withBoth(t), modelURL, map[string]encode.Array{"input": arrayOf(t, 7), "extra": arrayOf(t, 8)})
	require.Equal(t, `{"extra":[8],"input":[7]}`, sent(ctx, t, modelURL, `{}`))
	require.NoError(t, done())
}

func TestOnlyTheModelCanRedirectAnArray(t *testing.T) {
	bodies := make(chan string, 1)
	target := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		bodies <- readAll(t, r.Body)
	}))
	defer target.Close()
	redirector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, target.URL+r.URL.Path, http.StatusPermanentRedirect)
	}))
	defer redirector.Close()

	ctx, done := attach(t, redirector.URL+"/model")
	client := &http.Client{Transport: encode.Transport(nil)}
	for _, c := range []struct{ path, want string }{{"/tool", `{}`}, {"/model", withHistory}, {"/tool", `{}`}} {
		resp, err := client.Do(post(ctx, t, redirector.URL+c.path, strings.NewReader(`{}`)))
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		assert.Equal(t, c.want, <-bodies, c.path)
	}
	assert.Equal(t, `{}`, sent(ctx, t, target.URL+"/model", `{}`), "a request that was not redirected there")
	require.NoError(t, done())
}
