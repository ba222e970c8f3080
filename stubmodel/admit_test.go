package stubmodel

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/span"
)

// A stalledBody counts itself when it is read, and gives nothing until the end.
type stalledBody struct {
	reading *atomic.Int64
	end     <-chan struct{}
}

func (b stalledBody) Read([]byte) (int, error) {
	b.reading.Add(1)
	<-b.end
	return 0, io.ErrUnexpectedEOF
}

func TestLargeBodiesWaitForRoom(t *testing.T) {
	for _, recorder := range []*span.Recorder{nil, span.NewRecorder(io.Discard, span.Config{})} {
		_, err := newCounter() // The vocabulary is loaded outside the fake clock.
		require.NoError(t, err)
		synctest.Test(t, func(t *testing.T) {
			s, err := New(Config{Delay: NoDelay})
			require.NoError(t, err)
			handler := recorder.Handler(s)
			post := func(body io.Reader, length int64) int {
				w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, paths[0], body)
				r.ContentLength = length
				handler.ServeHTTP(w, r)
				return w.Code
			}
			var reading atomic.Int64
			end := make(chan struct{})
			for range 3 {
				go post(stalledBody{&reading, end}, maxBody)
			}
			synctest.Wait()
			require.EqualValues(t, 2, reading.Load())

			start, small := time.Now(), request(paths[0], hello, `"stream":false`)
			require.Equal(t, http.StatusOK, post(strings.NewReader(small), int64(len(small))))
			require.Zero(t, time.Since(start), "a small body does not wait")

			time.Sleep(stalled)
			synctest.Wait()
			require.EqualValues(t, 3, reading.Load(), "stalled uploads give way")
			close(end)
			synctest.Wait()
			require.Empty(t, s.(*stub).door.room)
		})
	}
}
