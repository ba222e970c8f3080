package stubmodel

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var loadTime = flag.Duration("load", 0, "keep the 200 clients of TestManyClients going for this long")

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestManyClients(t *testing.T) {
	const clients = 200
	server := serve(t, Config{})
	transport := &http.Transport{MaxIdleConnsPerHost: clients}
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: transport}
	long := `{"role":"user","content":"` + strings.Repeat("a long history ", 5000) + `"}`

	before, end := liveHeap(), time.Now().Add(*loadTime)
	var requests atomic.Int64
	var group sync.WaitGroup
	for i := range clients {
		group.Go(func() {
			for turn := 0; turn < 2 || time.Now().Before(end); turn++ {
				path := paths[i%len(paths)]
				fresh := fmt.Sprintf(`,{"role":"assistant","content":"reply %d"},`, requests.Add(1))
				body := request(path, long+fresh+hello, fmt.Sprintf(`"stream":%t`, turn%2 == 0))
				response, err := client.Post(server.URL+path, "application/json", strings.NewReader(body))
				if !assert.NoError(t, err) {
					return
				}
				_, err = io.Copy(io.Discard, response.Body)
				response.Body.Close()
				assert.NoError(t, err)
				assert.Equal(t, http.StatusOK, response.StatusCode)
			}
		})
	}
	group.Wait()
	grown := liveHeap() - before
	t.Logf("%d requests; the live heap grew by %.1f MB", requests.Load(), float64(grown)/1e6)
	// The open connections and full caches fit in this. The bodies would not.
	assert.Less(t, grown, int64(20e6))
}
