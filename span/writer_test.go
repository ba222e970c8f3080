package span_test

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/span"
)

func TestASlowWriterDoesNotHoldCallsUp(t *testing.T) {
	for delay, held := range map[time.Duration]time.Duration{time.Minute: 25 * ms, 10 * ms: 20 * ms} {
		synctest.Test(t, func(t *testing.T) {
			var out file
			rec := span.NewRecorder(writerFunc(func(p []byte) (int, error) { time.Sleep(delay); return out.Write(p) }), span.Config{})
			client, start := scripted(rec), time.Now()
			for range 10 {
				mustAsk(t, client, firstAsk)
			}
			require.Equal(t, 10*20*ms+held, time.Since(start), "calls wait only until the writer proves slow")

			require.NoError(t, rec.Close())
			rounds := out.rounds(t)
			require.Len(t, rounds, 10)
			for i, r := range rounds {
				require.Equal(t, i+1, r.Round)
				require.Equal(t, phases{span.Model: 20 * ms}, r.Phases)
			}
		})
	}
}

func TestEndRoundWaitsForItsLineWhileCallsGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := errors.New("disk full")
		rec := span.NewRecorder(writerFunc(func([]byte) (int, error) { time.Sleep(time.Minute); return 0, full }), span.Config{})
		var ending sync.WaitGroup
		ending.Go(func() { assert.ErrorIs(t, rec.EndRound(), full) })
		time.Sleep(time.Second)
		start := time.Now()
		mustAsk(t, scripted(rec), firstAsk)
		require.Equal(t, 20*ms, time.Since(start))
		ending.Wait()
	})
}

func TestABufferCanBeReadAfterEachCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		client := scripted(span.NewRecorder(&out, span.Config{}))
		for i := range 20 {
			mustAsk(t, client, firstAsk)
			require.Equal(t, i+1, strings.Count(out.String(), "\n"))
		}
	})
}

func TestTheBacklogIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck, writes := make(chan struct{}), 0
		w := writerFunc(func(p []byte) (int, error) { <-stuck; writes++; return len(p), nil })
		rec := span.NewRecorder(w, span.Config{Corpus: strings.Repeat("x", 1<<20)})
		client := scripted(rec)
		for range 20 {
			mustAsk(t, client, firstAsk)
		}
		close(stuck)
		require.ErrorContains(t, rec.Close(), "round 17 ")
		require.Equal(t, 16, writes)
	})
}
