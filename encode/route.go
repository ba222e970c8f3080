package encode

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
)

// An endpoint is a URL in a form that can be compared.
type endpoint struct{ scheme, host, path, query string }

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

func endpointOf(u *url.URL) endpoint {
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme])
	return endpoint{u.Scheme, host, path.Clean("/" + u.Path), u.RawQuery}
}

// covers reports whether a request's URL is e, apart from further query parameters.
func (e endpoint) covers(request endpoint) bool {
	if e.scheme != request.scheme || e.host != request.host || e.path != request.path {
		return false
	}
	if e.query == request.query {
		return true
	}
	wanted, err := url.ParseQuery(e.query)
	given, _ := url.ParseQuery(request.query) // It returns the parameters that it could read.
	for name, values := range wanted {
		if !slices.Equal(values, given[name]) {
			return false
		}
	}
	return err == nil
}

// String leaves out the query, which can hold a key.
func (e endpoint) String() string { return e.scheme + "://" + e.host + e.path }

// A route says where an array may be sent. The zero route allows any endpoint
// until one has taken the array. Requests may use a route at the same time.
type route struct {
	mu        sync.Mutex
	endpoints []endpoint // the call's own, and then those that it was redirected to
	taken     bool
	closed    bool
	passed    endpoint // of the latest request that was not allowed
}

func routeTo(e endpoint) *route { return &route{endpoints: []endpoint{e}} }

// allows reports whether a request to e may take the array.
func (r *route) allows(e endpoint) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	allowed := r.leadsTo(e)
	if !allowed {
		r.passed = e
	}
	return allowed
}

func (r *route) leadsTo(e endpoint) bool {
	covers := func(allowed endpoint) bool { return allowed.covers(e) }
	return !r.closed && (len(r.endpoints) == 0 || slices.ContainsFunc(r.endpoints, covers))
}

// take gives the array to a request to e, if that is still allowed.
func (r *route) take(e endpoint) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.leadsTo(e) {
		return false
	}
	if len(r.endpoints) == 0 {
		e.query = "" // A retry may have another key or signature there.
		r.endpoints = []endpoint{e}
	}
	r.taken = true
	return true
}

func (r *route) isTaken() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.taken
}

// redirect allows e too, because an endpoint that took the array has pointed to it.
func (r *route) redirect(e endpoint) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.endpoints, e) {
		r.endpoints = append(r.endpoints, e)
	}
}

// close ends a route made by routeTo, and returns an error if nothing took it.
func (r *route) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	switch {
	case r.taken:
		return nil
	case r.passed.String() == r.endpoints[0].String():
		return fmt.Errorf("encode: the arrays were not sent: the request to %v had another query", r.passed)
	case r.passed != endpoint{}:
		return fmt.Errorf("encode: the arrays were not sent: they are for %v, but the request went to %v",
			r.endpoints[0], r.passed)
	}
	return fmt.Errorf("encode: the arrays were not sent: no request took them to %v; "+
		"does the SDK's HTTP client use encode.Transport?", r.endpoints[0])
}
