package encode

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
)

// Attach returns a context for one call of an SDK. When a request with that
// context passes through [Transport] on its way to endpoint, it gets each of the
// arrays under its key, at the top level of its JSON body. So do its retries, and
// the redirects that the endpoint answers with. No other request gets them,
// though a tool or a token refresh may share the context and the HTTP client.
//
// endpoint is the call's whole URL, such as
// "https://api.openai.com/v1/chat/completions". A request must have the query
// parameters that it names, and may have more. Arrays that ctx holds are dropped.
//
// Call done when the SDK has returned. From then on no request gets the arrays.
// It returns an error if none has, which means that the model was not sent the
// history: the client lacks Transport, or endpoint is not where it posts.
func Attach(ctx context.Context, endpoint string, arrays map[string]Array) (_ context.Context, done func() error) {
	target, err := url.Parse(endpoint)
	if err != nil || target.Scheme == "" || target.Host == "" {
		// The text is not quoted, since a URL can hold a key.
		err = errors.New("encode: the arrays were not sent: the endpoint given to Attach is not an absolute URL")
		return context.WithValue(ctx, membersKey{}, nil), func() error { return err }
	}
	r := routeTo(endpointOf(target))
	members := make([]member, 0, len(arrays))
	for _, key := range slices.Sorted(maps.Keys(arrays)) {
		members = append(members, member{key, arrays[key], r})
	}
	if len(members) == 0 {
		return context.WithValue(ctx, membersKey{}, nil), func() error { return nil }
	}
	return context.WithValue(ctx, membersKey{}, members), r.close
}

// WithArray returns a context whose requests get array under key, when they pass
// through [Transport]. Calls stack, so that one request can carry both "messages"
// and "tools"; for one key, the last call wins.
//
// The array goes to the endpoint of the first request that takes it, and from then
// on to no other. If that request is a tool's, the tool gets the history, and if
// there is none, nothing says so. [Attach] has neither fault, so prefer it
// wherever the endpoint is known.
func WithArray(ctx context.Context, key string, array Array) context.Context {
	members := slices.DeleteFunc(slices.Clone(membersOf(ctx)), func(m member) bool { return m.key == key })
	return context.WithValue(ctx, membersKey{}, append(members, member{key, array, new(route)}))
}

type membersKey struct{}

// A member is an array, the key that it goes under, and where it may be sent.
type member struct {
	key   string
	array Array
	route *route
}

func membersOf(ctx context.Context) []member {
	members, _ := ctx.Value(membersKey{}).([]member)
	return members
}
