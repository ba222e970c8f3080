package suite

import (
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/realdata"
)

func TestTrimToKeepsTheCacheAndTheBuffer(t *testing.T) { checkTrimTo(t, corpus.Generated(), 512) }

func TestTrimToOnTheReferenceTranscript(t *testing.T) {
	source, err := corpus.Load(realdata.Path(t, "transcripts/coding-899.chat.json"), nil)
	require.NoError(t, err)
	checkTrimTo(t, source, source.Len())
}

// checkTrimTo compares counts. The bytes allocated stand for the bytes that are copied.
func checkTrimTo(t *testing.T, source *corpus.Corpus, size int) {
	run := func(pattern string) (lost int, allocated uint64) {
		require.NoError(t, selected(t, source, pattern, size)[0].withWorkload(func(w workload) error {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := w.op(t.Context(), &output{Writer: io.Discard})
			runtime.ReadMemStats(&after)
			lost, allocated = *w.lostTokens, after.TotalAlloc-before.TotalAlloc
			return err
		}))
		t.Logf("%s: %d tokens lost, %d bytes allocated", pattern, lost, allocated)
		return lost, allocated
	}
	lostEachTurn, _ := run("Rebuild/trim$/incremental")
	lost, incremental := run("Rebuild/trimto/incremental")
	_, joined := run("Rebuild/trimto/join")
	assert.Positive(t, lost)
	assert.LessOrEqual(t, 10*lost, lostEachTurn)
	assert.LessOrEqual(t, 10*incremental, joined)
}

func TestOnlyWhatIsSentAgainAndNotReadIsLost(t *testing.T) {
	history := corpus.Generated().History(6)
	for i := range history {
		history[i].Role = "user"
	}
	counts := []int{2000, 10, 20, 40, 80, 160}
	appended := []window{{2, 2, 2}, {4, 4, 4}}
	assert.Zero(t, lostTokens(history, counts, appended))
	// The pinned message is read, the two after it are dropped, and the last two are new.
	assert.Equal(t, 40, lostTokens(history, counts, append(appended, window{1, 3, 6})))
}
