// Package github keeps one comment on a pull request up to date, and reads what
// GitHub Actions tells a job about its run.
//
// [CurrentJob] reads the job from the environment. Text then goes to the job's
// summary with [Job.AddSummary], and to the pull request with [Job.Post]. A hidden
// marker at the start of the comment lets the next run find and update it.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	attempts     = 3
	maxReplySize = 32 << 20 // a page of 100 comments of the largest size
)

// A client calls GitHub's REST API. Its errors never contain the token.
type client struct {
	api, token string
	http       *http.Client
	pause      time.Duration // before the second attempt; it grows with each
}

// newClient returns a client for the API at apiURL. Each request has timeout.
func newClient(apiURL, token string, timeout time.Duration) (*client, error) {
	u, err := url.Parse(apiURL)
	if err != nil || u.Host == "" || u.User != nil {
		return nil, errors.New("GITHUB_API_URL is not an address like https://api.github.com")
	}
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if u.Scheme != "https" && (u.Scheme != "http" || !local) {
		return nil, errors.New("GITHUB_API_URL must start with https://, or the token would travel in the clear")
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, errors.New("GITHUB_TOKEN is not set: " +
			"give the step a token with the permission pull-requests: write")
	}
	// A renamed repository redirects. A redirect that leaves the API, or turns a
	// write into a GET, would only seem to succeed.
	checkRedirect := func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != u.Scheme || next.URL.Host != u.Host || next.Method != via[0].Method || len(via) > 3 {
			return http.ErrUseLastResponse
		}
		return nil
	}
	httpClient := &http.Client{Timeout: timeout, CheckRedirect: checkRedirect}
	return &client{api: strings.TrimRight(apiURL, "/"), token: token, http: httpClient, pause: time.Second}, nil
}

// A statusError is a reply that is not a success.
type statusError struct {
	status int
	text   string
}

func (e *statusError) Error() string { return e.text }

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && refusal.status == status
}

// call sends body, if any, as a comment's text, decodes the reply, and reports
// whether a next page follows.
func (c *client) call(ctx context.Context, method, path, body string, reply any) (more bool, err error) {
	for attempt := 1; ; attempt++ {
		more, err = c.callOnce(ctx, method, path, body, reply)
		refusal, ok := errors.AsType[*statusError](err)
		serverError := ok && refusal.status >= http.StatusInternalServerError
		// A POST is not repeated: it may have created the comment although it failed.
		if !serverError || method == http.MethodPost || attempt == attempts {
			return more, err
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(c.pause * time.Duration(attempt)):
		}
	}
}

func (c *client) callOnce(ctx context.Context, method, path, body string, reply any) (bool, error) {
	describe := func(cause any) string {
		return strings.ReplaceAll(fmt.Sprintf("GitHub: %s %s: %v", method, path, cause), c.token, "***")
	}
	var payload []byte
	if body != "" {
		payload, _ = json.Marshal(map[string]string{"body": body}) // Strings always encode.
	}
	req, err := http.NewRequestWithContext(ctx, method, c.api+path, bytes.NewReader(payload))
	if err != nil {
		return false, errors.New(describe(err))
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "loopbench")
	resp, err := c.http.Do(req)
	if err != nil {
		return false, errors.New(describe(err))
	}
	defer resp.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(resp.Body, maxReplySize))
	if resp.StatusCode >= http.StatusMultipleChoices {
		var said struct{ Message string }
		_ = decoder.Decode(&said) // A proxy's error page has no message to show.
		cause := strings.TrimSpace(resp.Status+" "+said.Message) + remedy(resp)
		return false, &statusError{resp.StatusCode, describe(cause)}
	}
	if err := decoder.Decode(reply); err != nil {
		return false, errors.New(describe("unreadable reply: " + err.Error()))
	}
	return strings.Contains(strings.Join(resp.Header.Values("Link"), ","), `rel="next"`), nil
}

func remedy(resp *http.Response) string {
	switch {
	case resp.StatusCode == http.StatusTooManyRequests, resp.Header.Get("Retry-After") != "",
		resp.Header.Get("X-RateLimit-Remaining") == "0":
		return "; the rate limit is used up, so run the job again later"
	case resp.StatusCode == http.StatusUnauthorized:
		return "; check GITHUB_TOKEN"
	case resp.StatusCode == http.StatusForbidden:
		return "; the job needs the permission pull-requests: write"
	case resp.StatusCode == http.StatusNotFound:
		return "; check the repository and the number, and that the token may see them"
	}
	return ""
}
