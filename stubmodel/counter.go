package stubmodel

import (
	"cmp"
	"errors"

	"github.com/loopbench/loopbench/internal/provider"

	"github.com/loopbench/loopbench/tokencount"
)

// A counter gives the usage of requests. A history comes again with every turn,
// so it is counted a turn at a time, and those counts are remembered.
type counter struct {
	fallback        *tokencount.Encoding
	chat, responses *tokencount.Cache
}

func newCounter() (*counter, error) {
	fallback, err := tokencount.Load("o200k_base")
	return &counter{
		fallback:  fallback,
		chat:      tokencount.NewCache(requestCounter(provider.ChatEndpoint)),
		responses: tokencount.NewCache(requestCounter(provider.ResponsesEndpoint)),
	}, err
}

// encoding returns the model's vocabulary, or GPT-4o's if it has no public one.
func (c *counter) encoding(model string) *tokencount.Encoding {
	known, _ := tokencount.ForModel(model)
	return cmp.Or(known, c.fallback)
}

// prompt returns the tokens of the request that q was read from. Counting a part
// validates it, so this also refuses a body that is not valid JSON.
func (c *counter) prompt(e provider.Endpoint, q *provider.Query, body []byte) (int, error) {
	cache := c.chat
	if e == provider.ResponsesEndpoint {
		cache = c.responses
	}
	head, bare, turns := q.Split(body)
	tokens, framing := cache.Count(head), cache.Count(bare)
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
		return requestCounter(e).whole(body)
	}
	return tokens, nil
}

// A requestCounter counts requests to an endpoint.
type requestCounter provider.Endpoint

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
	if provider.Endpoint(r) == provider.ResponsesEndpoint {
		if err := provider.CheckBody(body); err != nil {
			return 0, err
		}
		body = provider.ResponsesAsChat(body)
	}
	usage, err := tokencount.Request(body)
	// The client has no use for the name of the package.
	return usage.Tokens, cmp.Or(errors.Unwrap(err), err)
}
