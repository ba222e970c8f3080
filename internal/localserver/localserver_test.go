package localserver

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTLS(t *testing.T) {
	server, err := Start(":0", true, http.NotFoundHandler(), io.Discard)
	require.NoError(t, err)
	defer server.Stop(0)
	assert.True(t, strings.HasPrefix(server.URL, "https://127.0.0.1:"), server.URL)
	assert.False(t, server.Exposed, "no host means loopback")
	assert.NotContains(t, string(server.Authority), "KEY")

	trusted := x509.NewCertPool()
	require.True(t, trusted.AppendCertsFromPEM(server.Authority))
	for _, name := range []string{"", "localhost"} {
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted, ServerName: name}, ForceAttemptHTTP2: true}
		response, err := (&http.Client{Transport: transport}).Get(server.URL)
		require.NoError(t, err)
		response.Body.Close()
		assert.Equal(t, 2, response.ProtoMajor)
	}
}

func TestBadAddresses(t *testing.T) {
	_, err := Start("8080", false, nil, io.Discard)
	assert.ErrorContains(t, err, "want HOST:PORT")

	server, err := Start("127.0.0.1:0", false, nil, io.Discard)
	require.NoError(t, err)
	defer server.Stop(0)
	_, err = Start(strings.TrimPrefix(server.URL, "http://"), false, nil, io.Discard)
	assert.ErrorContains(t, err, "choose another address")
}

func TestStop(t *testing.T) {
	for _, c := range []struct {
		grace, work time.Duration
		finishes    bool
	}{{time.Hour, 20 * time.Millisecond, true}, {0, time.Hour, false}} {
		started, result := make(chan struct{}), make(chan error)
		var returned atomic.Bool
		server, err := Start(":0", false, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			close(started)
			select {
			case <-time.After(c.work):
			case <-r.Context().Done():
			}
			returned.Store(true)
		}), io.Discard)
		require.NoError(t, err)
		go func() {
			response, err := http.Get(server.URL)
			if err == nil {
				response.Body.Close()
			}
			result <- err
		}()
		<-started
		server.Stop(c.grace)
		assert.True(t, returned.Load())
		assert.Equal(t, c.finishes, <-result == nil)
	}
}
