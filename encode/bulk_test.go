package encode_test

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
)

type countingConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countingConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}

func TestLargeWritesSendTheSameBytes(t *testing.T) {
	received := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- string(body)
	}))
	defer server.Close()

	// A default that the program has replaced is the one that is copied.
	var writes atomic.Int64
	defer func(was http.RoundTripper) { http.DefaultTransport = was }(http.DefaultTransport)
	http.DefaultTransport = &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return countingConn{conn, &writes}, err
	}}

	send := func(base http.RoundTripper, array encode.Array) (body string, count int64) {
		req, err := http.NewRequestWithContext(encode.WithArray(t.Context(), "messages", array), http.MethodPost, server.URL, strings.NewReader("{}"))
		require.NoError(t, err)
		client := &http.Client{Transport: encode.Transport(base)}
		defer client.CloseIdleConnections()
		writes.Store(0)
		resp, err := client.Do(req)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		return <-received, writes.Load()
	}
	random := rand.New(rand.NewPCG(1, 2))
	var encoder encode.Incremental[string]
	var history []string
	var plainWrites, largeWrites int64
	for i := range 12 {
		history = append(history, strings.Repeat(string(rune('a'+i)), random.IntN(200_000)))
		array, err := encoder.Encode(history)
		require.NoError(t, err)
		var plain, large string
		plain, plainWrites = send(http.DefaultTransport, array)
		large, largeWrites = send(nil, array)
		assert.True(t, plain == large && len(large) > array.Len(), "turn %d", i)
	}
	assert.Positive(t, largeWrites)
	assert.Less(t, 4*largeWrites, plainWrites)
}
