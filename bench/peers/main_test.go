package peers

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/stubmodel"
)

var (
	corpusPath = flag.String("corpus", "", "benchmark on the transcript in this `file` (default: the reference one under $LOOPBENCH_DATA, or else the generated corpus)")
	msgs       = flag.Int("msgs", 0, "messages in a whole run (default: all of a transcript, or 1024)")
	drain      = flag.Bool("drain", false, "serve the stub for another test process, until stdin closes")
)

// The history that every benchmark runs on, and its length after each turn.
var (
	history []chat.Message
	turns   []int
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *drain {
		serveDrain()
		return
	}
	if flag.Lookup("test.bench").Value.String() != "" {
		loadHistory()
	}
	m.Run()
}

func loadHistory() {
	path := *corpusPath
	if dir := os.Getenv("LOOPBENCH_DATA"); path == "" && dir != "" {
		path = filepath.Join(dir, "transcripts", "coding-899.chat.json")
	}
	c, err := corpus.Load(path, os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	history = c.History(cmp.Or(max(*msgs, 0), c.Len(), 1024))
	turns = corpus.Turns(history)
	fmt.Printf("corpus: %s\n", c.Hash())
	if note := c.Note(len(history)); note != "" {
		fmt.Fprintln(os.Stderr, note)
	}
	if !chat.AllPlain(history) {
		fmt.Fprintln(os.Stderr, "Messages that are not plain Chat Completions are benchmarked as their nearest equivalents.")
	}
}

// bench runs one case, named as the suite's are.
func bench(b *testing.B, name string, f func(*testing.B)) {
	b.Run(fmt.Sprintf("%s/msgs=%d", name, len(history)), f)
}

// timeRuns times whole runs. The CPU time is that of this process: the garbage
// collector's is in it, and the server's is not.
func timeRuns(b *testing.B, run func()) {
	b.ReportAllocs()
	before := cpuTime(b)
	for b.Loop() {
		run()
	}
	allTurns := float64(b.N * len(turns))
	b.ReportMetric(float64(cpuTime(b)-before)/allTurns, "cpu-ns/turn")
	b.ReportMetric(float64(b.Elapsed())/allTurns, "ns/turn")
}

// must is for timed loops, where testify would be measured too.
func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

func serveDrain() {
	stub, err := stubmodel.New(stubmodel.Config{DrainOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(stub)
	defer server.Close()
	fmt.Println(server.URL)
	_, _ = io.Copy(io.Discard, os.Stdin) // ends with the parent, however that ends
}

// startDrain returns the URL of a stub in a process of its own.
func startDrain(tb testing.TB) string {
	self, err := os.Executable()
	require.NoError(tb, err)
	cmd := exec.Command(self, "-drain")
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(tb, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(tb, err)
	require.NoError(tb, cmd.Start())
	tb.Cleanup(func() {
		require.NoError(tb, stdin.Close())
		require.NoError(tb, cmd.Wait())
	})
	url, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(tb, err)
	return strings.TrimSpace(url)
}
