package stubmodel

import (
	"time"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/tokencount"
)

// A promptCache is the simulated cache, with the token counts of the texts that recur in prompts.
type promptCache struct {
	cache promptcache.Cache
	texts *tokencount.Cache
}

// lookUp sets what x finds in the cache, and corrects its prompt tokens for
// what is not text. The body must be valid.
func (c *promptCache) lookUp(x *exchange, body []byte) error {
	request, err := promptcache.ReadRequest(x.endpoint.API(), body, x.promptTokens, c.texts.Count)
	if err != nil {
		return err
	}
	x.cached = new(c.cache.Lookup(request, x.received))
	x.promptTokens = x.cached.Tokens
	return nil
}

// awaitFirstToken waits for the time of the first token, and reports whether the
// client is still connected. Only then, and only if the reply is not to be cut,
// can other requests read what this one wrote to the cache.
func (x *exchange) awaitFirstToken(p pace, cut bool) bool {
	connected := x.waitUntil(p.first)
	if connected && !cut && x.cached != nil {
		x.cached.Commit(time.Now())
	}
	return connected
}
