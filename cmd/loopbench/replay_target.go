package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/localserver"
	"github.com/loopbench/loopbench/internal/loop"
	"github.com/loopbench/loopbench/internal/loop/render"
)

// connect returns a loop aimed at the stub or at a live endpoint, and notes
// which in the result.
func (o *replayOptions) connect(cmd *cobra.Command, script *loop.Script, result *render.Replay) (l *loop.Loop, release func(), err error) {
	if !cmd.Flags().Changed("base-url") {
		o.target.BaseURL = os.Getenv("LLM_BASE_URL")
	}
	if o.target.BaseURL == "" {
		return o.connectStub(cmd, script, result)
	}
	for _, name := range stubDelayFlags {
		if cmd.Flags().Changed(name) {
			return nil, nil, fmt.Errorf(`--%s is for the stub, but --base-url or LLM_BASE_URL names a live endpoint; --base-url "" chooses the stub`, name)
		}
	}
	if o.target.Model = cmp.Or(o.target.Model, os.Getenv("LLM_MODEL")); o.target.Model == "" {
		return nil, nil, errors.New("a live endpoint needs a model: give --model, or set LLM_MODEL")
	}
	o.target.Key = os.Getenv("LLM_API_KEY")
	o.target.OnRetry = func(cause error, wait time.Duration) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Trying again in %v, after %s\n", wait.Round(time.Millisecond), escape.Line(cause.Error()))
	}
	if l, err = loop.New(script, o.target); err != nil {
		return nil, nil, err
	}
	result.Live, result.Target, result.Model = true, l.Address(), o.target.Model
	o.statePlan(cmd.ErrOrStderr(), l, len(script.Ends))
	if !o.yes {
		return nil, nil, errors.New("nothing was sent: add --yes to send it, or ask for less with --rounds")
	}
	return l, l.Close, nil
}

func (o *replayOptions) statePlan(w io.Writer, l *loop.Loop, rounds int) {
	requests := o.runs * rounds
	fmt.Fprintf(w, "This sends %d requests to %s, for the model %s:\n", requests, escape.Line(l.Address()), escape.Line(o.target.Model))
	fmt.Fprintf(w, "about %d prompt tokens, and at most %d generated tokens. Retries come on top.\n",
		int64(o.runs)*l.PromptTokens(), int64(requests)*int64(o.target.MaxTokens))
	if o.target.Key == "" {
		fmt.Fprintln(w, "LLM_API_KEY is not set, so they carry no key.")
	} else if strings.HasPrefix(l.Address(), "http:") {
		fmt.Fprintln(w, "The URL is not https, so the key travels unencrypted.")
	}
}

func (o *replayOptions) connectStub(cmd *cobra.Command, script *loop.Script, result *render.Replay) (*loop.Loop, func(), error) {
	config := withStubDelayFlags(cmd, o.stub)
	config.Transcript = script.Replies()
	handler, err := newStub(config)
	if err != nil {
		return nil, nil, err
	}
	server, err := localserver.Start("127.0.0.1:0", false, handler, cmd.ErrOrStderr())
	if err != nil {
		return nil, nil, err
	}
	target := loop.Target{BaseURL: server.URL + "/v1", Model: cmp.Or(o.target.Model, "stub"), Timeout: o.target.Timeout}
	l, err := loop.New(script, target)
	if err != nil {
		server.Stop(0)
		return nil, nil, err
	}
	result.Model, result.Target = target.Model, fmt.Sprintf("the stub: %v", o.stub.Delay)
	if d := config.PromptTokenDelay; d > 0 {
		result.Target += fmt.Sprintf(" + %v a prompt token", d)
	}
	if d := config.OutputTokenDelay; d > 0 {
		result.Target += fmt.Sprintf(" + %v a generated token", d)
	}
	if config.Jitter > 0 {
		result.Target += fmt.Sprintf(", ±%.3g%%", 100*config.Jitter)
	}
	return l, func() { l.Close(); server.Stop(0) }, nil
}
