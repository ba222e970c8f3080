package loop

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/view"
)

// A Target is an OpenAI-compatible endpoint. Only BaseURL is required.
type Target struct {
	BaseURL string // such as http://127.0.0.1:8080/v1
	Model   string
	Key     string // sent as a bearer token, and never part of an error

	MaxTokens int           // of each reply; 0 sets no limit
	Timeout   time.Duration // of each attempt; 0 sets none
	Retries   int           // after the first attempt of a round
	// OnRetry, if set, is told why the loop is about to wait.
	OnRetry func(cause error, wait time.Duration)
}

// An endpoint is a Target that has been checked.
type endpoint struct {
	Target
	url       *url.URL
	secrets   []string
	transport *http.Transport
}

func newEndpoint(t Target) (*endpoint, error) {
	// No error here quotes the URL, since people put keys in URLs.
	u, err := url.Parse(strings.TrimSpace(t.BaseURL))
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return nil, errors.New("the base URL must look like https://HOST/v1")
	case u.User != nil:
		return nil, errors.New("the base URL holds a user name or password: remove it, and put the key in LLM_API_KEY")
	}
	if u.Path = strings.TrimRight(u.Path, "/"); !strings.HasSuffix(u.Path, provider.ChatPath) {
		u = u.JoinPath(provider.ChatPath)
		u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	}
	t.Model, t.Key = cmp.Or(t.Model, "stub"), strings.TrimSpace(t.Key)
	if strings.ContainsFunc(t.Key, func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) }) {
		return nil, errors.New("the key holds a space or a control character")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	e := &endpoint{Target: t, url: u, secrets: []string{t.Key}, transport: transport}
	for _, values := range u.Query() {
		tooShort := func(v string) bool { return len(v) < minSecretPart }
		e.secrets = append(e.secrets, slices.DeleteFunc(values, tooShort)...)
	}
	return e, nil
}

// Address returns where requests go, in a form that is safe to show.
func (l *Loop) Address() string {
	u := l.endpoint.url
	path := strings.Split(u.Path, "/")
	for i := range path {
		path[i] = l.endpoint.hideSecrets(path[i])
	}
	return u.Scheme + "://" + u.Host + strings.Join(path, "/")
}

// minSecretPart is the shortest part of a secret that is hidden, in bytes. Parts
// are hidden because providers echo the start and end of a key that they refuse.
const minSecretPart = 8

// hideSecrets replaces each word of text that holds a part of a secret.
func (e *endpoint) hideSecrets(text string) string {
	words := strings.Split(text, " ")
	for _, secret := range e.secrets {
		n := min(len(secret), minSecretPart)
		for at := 0; n > 0 && at+n <= len(secret); at++ {
			for i, word := range words {
				if strings.Contains(word, secret[at:at+n]) {
					words[i] = "[hidden]"
				}
			}
		}
	}
	return strings.Join(words, " ")
}

// redact returns err as text that is safe to show, however much of the
// request a server or a library has quoted in it.
func (e *endpoint) redact(err error) error {
	if err == nil {
		return nil
	}
	if quotesURL, ok := errors.AsType[*url.Error](err); ok {
		err = quotesURL.Err
	}
	// Secrets are hidden before the text is clipped, since a cut can leave a part
	// that is too short to be recognised. maxSearched bounds the work.
	const maxSearched, maxShown = 4000, 500
	text := err.Error()
	hidden := e.hideSecrets(text[:min(len(text), maxSearched)])
	if len(text) > maxSearched {
		hidden = hidden[:len(hidden)-minSecretPart] // Drop what that cut may have left of one.
	}
	return errors.New(view.Clip(hidden, maxShown))
}
