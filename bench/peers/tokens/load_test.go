package tokens

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var loadOnly = flag.String("load-only", "", "load this `library`, print the nanoseconds and heap bytes that it took, and exit")

func TestMain(m *testing.M) {
	flag.Parse()
	if *loadOnly != "" {
		measureLoad(libraries[slices.IndexFunc(libraries, func(l library) bool { return l.name == *loadOnly })])
		return
	}
	m.Run()
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// measureLoad includes a first count, so that no work can be put off until then.
func measureLoad(l library) {
	before, start := liveHeap(), time.Now()
	count, err := l.load(o200k)
	if err != nil {
		log.Fatal(err)
	}
	count("Hello, 世界")
	elapsed := time.Since(start)
	fmt.Println(elapsed.Nanoseconds(), liveHeap()-before)
	runtime.KeepAlive(count)
}

// BenchmarkFirstLoad starts a process for each load, since a library loads a
// vocabulary once. The time is taken inside that process.
func BenchmarkFirstLoad(b *testing.B) {
	self, err := os.Executable()
	require.NoError(b, err)
	for _, l := range libraries {
		b.Run("impl="+l.name, func(b *testing.B) {
			var total, heap float64
			for b.Loop() {
				out, err := exec.Command(self, "-load-only", l.name).Output()
				require.NoError(b, err)
				var elapsed float64
				_, err = fmt.Sscan(string(out), &elapsed, &heap)
				require.NoError(b, err)
				total += elapsed
			}
			b.ReportMetric(total/float64(b.N), "ns/op")
			b.ReportMetric(heap, "heap-B")
		})
	}
}
