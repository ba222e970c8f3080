package stubmodel

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/httpbody"
)

// endless is a body that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestStatedLengthIsRefusedBeforeTheBodyIsSent(t *testing.T) {
	server := serve(t, Config{})
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	defer func() { assert.NoError(t, conn.Close()) }()
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: stub\r\nContent-Length: %d\r\n\r\n", messagesPath, httpbody.Max+1)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
	kind, message := failure(t, messagesPath, body)
	assert.Equal(t, "request_too_large", kind)
	assert.Contains(t, message, "64 MB")
}

func TestEndlessBodyIsRefused(t *testing.T) {
	for _, config := range []Config{{}, {DrainOnly: true}} {
		reply := httptest.NewRecorder()
		newStub(t, config).ServeHTTP(reply, httptest.NewRequest(http.MethodPost, chatPath, endless{}))
		assert.Equal(t, http.StatusRequestEntityTooLarge, reply.Code)
	}
}

func TestBodyAtTheLimitIsTaken(t *testing.T) {
	reply := httptest.NewRecorder()
	newStub(t, Config{DrainOnly: true}).ServeHTTP(reply, httptest.NewRequest(http.MethodPost, chatPath, io.LimitReader(endless{}, httpbody.Max)))
	assert.Equal(t, http.StatusOK, reply.Code)
}

func TestLongBodyWithoutLength(t *testing.T) {
	body := request(chatPath, hello, `"padding":"`+strings.Repeat("x", 300_000)+`"`)
	reply := httptest.NewRecorder()
	newStub(t, Config{Delay: NoDelay}).ServeHTTP(reply, httptest.NewRequest(http.MethodPost, chatPath, io.MultiReader(strings.NewReader(body))))
	assert.Equal(t, http.StatusOK, reply.Code)
}
