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

// A reply is what GitHub says beside the body.
type reply struct {
	status int  // 0 if there was no reply
	more   bool // a next page follows
}

// call sends body, if any, as a comment's text, and decodes the reply's body into result.
func (c *client) call(ctx context.Context, method, path, body string, result any) (reply, error) {
	for attempt := 1; ; attempt++ {
		r, err := c.callOnce(ctx, method, path, body, result)
		if err == nil {
			return r, nil
		}
		// A POST is not repeated: it may have created the comment although it failed.
		if r.status < http.StatusInternalServerError || method == http.MethodPost || attempt == attempts {
			text := fmt.Sprintf("GitHub: %s %s: %v", method, path, err)
			return r, errors.New(strings.ReplaceAll(text, c.token, "***"))
		}
		select {
		case <-ctx.Done():
			return r, ctx.Err()
		case <-time.After(c.pause * time.Duration(attempt)):
		}
	}
}

func (c *client) callOnce(ctx context.Context, method, path, body string, result any) (reply, error) {
	var payload []byte
	if body != "" {
		payload, _ = json.Marshal(map[string]string{"body": body}) // Strings always encode.
	}
	req, err := http.NewRequestWithContext(ctx, method, c.api+path, bytes.NewReader(payload))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "loopbench")
	resp, err := c.http.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	r := reply{resp.StatusCode, strings.Contains(strings.Join(resp.Header.Values("Link"), ","), `rel="next"`)}
	decoder := json.NewDecoder(io.LimitReader(resp.Body, maxReplySize))
	if resp.StatusCode >= http.StatusMultipleChoices {
		var said struct{ Message string }
		_ = decoder.Decode(&said) // A proxy's error page has no message to show.
		return r, errors.New(strings.TrimSpace(resp.Status+" "+said.Message) + remedy(resp))
	}
	if err := decoder.Decode(result); err != nil {
		return r, fmt.Errorf("unreadable reply: %w", err)
	}
	return r, nil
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
