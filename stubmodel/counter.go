package stubmodel

import (
	"cmp"
	"errors"

	"github.com/loopbench/loopbench/stubmodel/internal/endpoint"
	"github.com/loopbench/loopbench/tokencount"
)

// A counter counts the tokens of requests. The history is sent again on every
// turn, so it is counted a turn at a time, and those counts are cached.
type counter struct {
	fallback *tokencount.Encoding
	caches   map[endpoint.Endpoint]*tokencount.Cache
}

func newCounter() (*counter, error) {
	fallback, err := tokencount.Load("o200k_base")
	c := &counter{fallback: fallback, caches: map[endpoint.Endpoint]*tokencount.Cache{}}
	for _, e := range endpoint.All {
		c.caches[e] = tokencount.NewCache(requestCounter{e})
	}
	return c, err
}

// encoding returns the model's vocabulary, or GPT-4o's if it has no public one.
func (c *counter) encoding(model string) *tokencount.Encoding {
	known, _ := tokencount.ForModel(model)
	return cmp.Or(known, c.fallback)
}

// prompt returns the tokens of the request that q was read from. Counting a part
// validates it, so this also refuses a body that is not valid JSON.
func (c *counter) prompt(e endpoint.Endpoint, q *endpoint.Query, body []byte) (int, error) {
	cache := c.caches[e]
	head, empty, turns := q.Split(body)
	tokens, framing := cache.Count(head), cache.Count(empty)
	for turn := range turns {
		n := cache.Count(turn)
		if n == uncountable || tokens == uncountable {
			tokens = uncountable
			break
		}
		tokens += n - framing
	}
	if tokens == uncountable {
		// Only the whole request gives an error that names the right message.
		return requestCounter{e}.whole(body)
	}
	return tokens, nil
}

// A requestCounter counts requests to an endpoint.
type requestCounter struct{ endpoint endpoint.Endpoint }

// uncountable is the count of a request that is not valid.
const uncountable = -1

func (r requestCounter) Count(request string) int {
	tokens, err := r.whole([]byte(request))
	if err != nil {
		return uncountable
	}
	return tokens
}

func (r requestCounter) whole(body []byte) (int, error) {
	body, err := r.endpoint.AsChat(body)
	if err != nil {
		return 0, err
	}
	usage, err := tokencount.Request(body)
	// Unwrapping drops the prefix "tokencount:", which means nothing to the client.
	return usage.Tokens, cmp.Or(errors.Unwrap(err), err)
}
