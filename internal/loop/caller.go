package loop

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/provider"

	"github.com/loopbench/loopbench/encode"
	"github.com/loopbench/loopbench/span"
)

const (
	maxReply = 64 << 20
	// firstBackoff is the wait, doubled each time, when a server names none.
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 8 * time.Second
	// maxRetryAfter is the longest wait that is sat out. A longer one means a spent quota.
	maxRetryAfter = 5 * time.Minute
)

// A caller posts the requests of one run.
type caller struct {
	*endpoint
	client *http.Client
}

func (e *endpoint) newCaller(recorder *span.Recorder) *caller {
	return &caller{e, &http.Client{
		Transport: encode.Transport(recorder.Transport(e.transport)),
		// The history and the key go only where the user sent them.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// A passing error is one that the same request may not meet again.
type passing struct {
	error
	header http.Header // of the reply, if one came
}

func (p passing) Unwrap() error { return p.error }

// post sends r until it gets a reply, and returns the reply's body.
func (c *caller) post(r request) ([]byte, error) {
	backoff := firstBackoff
	for tries := 1; ; tries++ {
		reply, err := c.attempt(r)
		if err == nil {
			return reply, nil
		}
		if r.ctx.Err() != nil {
			return nil, r.ctx.Err()
		}
		cause := c.withoutKey(err)
		failure, ok := errors.AsType[passing](err)
		if !ok || tries > c.Retries {
			if tries > 1 {
				cause = fmt.Errorf("%w (after %d attempts)", cause, tries)
			}
			return nil, cause
		}
		wait, asked := retryAfter(failure.header, time.Now())
		if !asked {
			wait, backoff = backoff, min(2*backoff, maxBackoff)
		}
		if wait > maxRetryAfter {
			return nil, fmt.Errorf("%w (the server asks for a wait of %v, which is over the limit of %v)", cause, wait, maxRetryAfter)
		}
		if c.OnRetry != nil {
			c.OnRetry(cause, wait)
		}
		select {
		case <-time.After(wait):
		case <-r.ctx.Done():
			return nil, r.ctx.Err()
		}
	}
}

func (c *caller) attempt(r request) ([]byte, error) {
	ctx := r.ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	status, header, reply, err := c.exchange(ctx, r)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		// Not repeated: the provider may be at work on it, and will bill it.
		return nil, fmt.Errorf("no reply within the time-out of %v", c.Timeout)
	case untrusted:
		return nil, err
	case err != nil:
		return nil, passing{error: err}
	case len(reply) > maxReply:
		return nil, fmt.Errorf("the reply is larger than the limit of %d MB", maxReply>>20)
	}

	switch status {
	case http.StatusOK:
		return reply, nil
	case http.StatusUnauthorized, http.StatusForbidden:
		// The body is left out, because it is where a server quotes the key.
		return nil, fmt.Errorf("status %d: the server refused the key; check LLM_API_KEY", status)
	}
	err = errors.New(strings.TrimSuffix(fmt.Sprintf("status %d %s: %s", status, http.StatusText(status), provider.FailureMessage(reply)), ": "))
	if status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError {
		return nil, passing{err, header}
	}
	return nil, err
}

func (c *caller) exchange(ctx context.Context, r request) (status int, header http.Header, reply []byte, err error) {
	body, _ := r.open() // It never fails.
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), body)
	if err != nil {
		return 0, nil, nil, err
	}
	post.ContentLength, post.GetBody = r.length(), r.open
	post.Header.Set("Content-Type", "application/json")
	if c.Key != "" {
		post.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := c.client.Do(post)
	if err != nil {
		return 0, nil, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	if err != nil {
		err = fmt.Errorf("the reply was cut short: %w", err)
	}
	return response.StatusCode, response.Header, reply, err
}

// retryAfter returns the wait that a reply asks for, if it does.
func retryAfter(header http.Header, now time.Time) (wait time.Duration, asked bool) {
	for _, form := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(header.Get(form.name), 64); err == nil && n >= 0 {
			return time.Duration(min(n*float64(form.unit), 1<<62)), true
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(date.Sub(now), 0), true
	}
	return 0, false
}
