package loop

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/loopbench/loopbench/internal/localserver"
	"github.com/loopbench/loopbench/stubmodel"
)

// NewWithStub is [New] for a stub model that it serves on loopback until
// [Loop.Close]. The stub plays the script's replies. Of target, only Model and
// Timeout apply. The server logs connection errors to warnings.
func NewWithStub(script *Script, target Target, config stubmodel.Config, warnings io.Writer) (*Loop, error) {
	config.Transcript = script.replies()
	var stub atomic.Pointer[http.Handler]
	start := func() error {
		handler, err := stubmodel.New(config)
		stub.Store(&handler)
		return cmp.Or(errors.Unwrap(err), err) // The wrapper only adds the package's name.
	}
	if err := start(); err != nil {
		return nil, err
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*stub.Load()).ServeHTTP(w, r) })
	server, err := localserver.Start("127.0.0.1:0", false, handler, warnings)
	if err != nil {
		return nil, err
	}
	l, err := New(script, Target{BaseURL: server.URL + "/v1", Model: target.Model, Timeout: target.Timeout})
	if err != nil {
		server.Stop(0)
		return nil, err
	}
	l.stub, l.stubDescription = server, describeStub(config)
	if config.PromptCache {
		// Otherwise each run would read all its prompts from what the run before wrote.
		l.restartStub = start
	}
	return l, nil
}

func describeStub(config stubmodel.Config) string {
	// stubmodel.NoDelay is negative.
	text := fmt.Sprintf("the stub: %v", max(0, cmp.Or(config.Delay, stubmodel.DefaultDelay)))
	if d := config.PromptTokenDelay; d > 0 {
		text += fmt.Sprintf(" + %v a prompt token", d)
	}
	if d := config.OutputTokenDelay; d > 0 {
		text += fmt.Sprintf(" + %v a generated token", d)
	}
	if config.Jitter > 0 {
		text += fmt.Sprintf(", ±%.3g%%", 100*config.Jitter)
	}
	if config.PromptCache {
		text += ", with a prompt cache"
	}
	return text
}
