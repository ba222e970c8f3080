package suite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/realdata"
)

func selected(t *testing.T, source *corpus.Corpus, pattern string, sizes ...int) []Case {
	cases, err := Search(Cases(source, sizes, pattern), pattern)
	require.NoError(t, err)
	return cases
}

func TestAllFormsOfAFamilyGiveTheSameOutput(t *testing.T) {
	t.Run("generated", func(t *testing.T) { checkForms(t, corpus.Generated(), 1, 40) })
	for _, text := range []string{`{"role":"system"}`, `{"role":"tool","content":"x"}`} {
		source, err := corpus.Parse("odd", []byte(text))
		require.NoError(t, err)
		t.Run("odd", func(t *testing.T) { checkForms(t, source, 3) })
	}
	paths, _ := filepath.Glob("../corpus/testdata/*.json*")
	checkFormsOnFiles(t, paths, 20)
}

func TestAllFormsAgreeOnRealTranscripts(t *testing.T) {
	checkFormsOnFiles(t, realdata.Transcripts(t), 5)
}

func checkFormsOnFiles(t *testing.T, paths []string, size int) {
	require.NotEmpty(t, paths)
	for _, path := range paths {
		source, err := corpus.Load(path, nil)
		require.NoError(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) { checkForms(t, source, size) })
	}
}

// checkForms runs each op twice, which also shows that an op leaves nothing behind.
func checkForms(t *testing.T, source *corpus.Corpus, sizes ...int) {
	digest := func(h []byte, counts uint64) string { return fmt.Sprintf("%x %x", h, counts) }
	nothing := digest(sha256.New().Sum(nil), 0)
	first := map[string]string{}
	for _, c := range selected(t, source, ".", sizes...) {
		require.NoError(t, c.withWorkload(func(w workload) error {
			for range 2 {
				h := sha256.New()
				out := &output{Writer: h}
				require.NoError(t, w.op(t.Context(), out), c.Name())
				got, group := digest(h.Sum(nil), out.counts), fmt.Sprint(c.Family.Name, c.variant.name, c.Size)
				if first[group] == "" {
					first[group] = got
				}
				assert.Equal(t, first[group], got, c.Name())
				assert.NotEqual(t, nothing, got, c.Name())
			}
			return nil
		}))
	}
}

func TestEachEditDoesWhatItsNameSays(t *testing.T) {
	history := corpus.Generated().History(30)
	ends := corpus.Turns(history)
	var parts []string
	for _, m := range history {
		parts = append(parts, rendered(m))
	}
	handedOver := func(edit string) (turns [][]string) {
		w := historyWorkload(Case{variant: variant{name: edit}}, history, rendered, func() step[string] {
			turns = nil
			return func(parts []string, _ *output) error { turns = append(turns, slices.Clone(parts)); return nil }
		})
		for range 2 {
			require.NoError(t, w.op(t.Context(), nil))
		}
		require.Len(t, turns, w.turns)
		return turns
	}
	appended, last, dropped, copies := handedOver(editAppend), handedOver(editLast), handedOver(editDrop), handedOver(editRerender)
	for turn, end := range ends {
		assert.Equal(t, parts[:end], appended[turn])
		assert.Equal(t, parts[turn:end], dropped[turn])
		assert.Equal(t, parts[:end-1], last[turn][:end-1])
		assert.False(t, strings.HasPrefix(parts[end-1], last[turn][end-1]), "the edit must be more than an extension")
		assert.Equal(t, parts[:end], copies[turn])
		for i := 0; turn > 0 && i < ends[turn-1]; i++ {
			assert.Same(t, unsafe.StringData(appended[turn-1][i]), unsafe.StringData(appended[turn][i]))
			assert.NotSame(t, unsafe.StringData(copies[turn-1][i]), unsafe.StringData(copies[turn][i]))
		}
	}
}

func TestIncrementalFormsAllocateNoMorePerTurnAsTheHistoryGrows(t *testing.T) {
	checkAllocations(t, corpus.Generated())
}

func TestAllocationsOnTheReferenceTranscript(t *testing.T) {
	source, err := corpus.Load(realdata.Path(t, "transcripts/coding-899.chat.json"), nil)
	require.NoError(t, err)
	checkAllocations(t, source)
}

func checkAllocations(t *testing.T, source *corpus.Corpus) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop buffers, which changes what is allocated")
	}
	for _, pattern := range []string{"Rebuild/append/incremental", "Encode/append/incremental", "TokenCount/append/cached", "TokenCount/append/running"} {
		var perTurn []float64
		for _, c := range selected(t, source, pattern, 256, 4096) {
			require.NoError(t, c.withWorkload(func(w workload) error {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				err := w.op(t.Context(), &output{Writer: io.Discard})
				runtime.ReadMemStats(&after)
				perTurn = append(perTurn, float64(after.TotalAlloc-before.TotalAlloc)/float64(w.turns))
				return err
			}))
		}
		t.Logf("%s: %.0f bytes a turn at 256 and 4096 messages", pattern, perTurn)
		assert.LessOrEqual(t, perTurn[1], 2*perTurn[0], pattern)
	}
}

func TestHitRatesAreWhatTheNamesSay(t *testing.T) {
	for _, size := range []int{1, 16, 256} {
		for _, percent := range []int{0, 10, 90} {
			texts := textsWithHits(corpus.Generated(), size, percent)
			require.Len(t, texts, textsPerOp)
			slices.Sort(texts)
			assert.Len(t, slices.Compact(texts), textsPerOp*(100-percent)/100)
		}
	}
}

func TestAStreamHasAsManyDeltasAsItsSize(t *testing.T) {
	for _, size := range []int{1, 1000} {
		got := 0
		w, err := gathering(func(events [][]byte) (string, error) {
			got = len(events)
			return gatherInBuilder(events)
		})(Case{Size: size, corpus: corpus.Generated()})
		require.NoError(t, err)
		var reply bytes.Buffer
		require.NoError(t, w.op(t.Context(), &output{Writer: &reply}))
		assert.Equal(t, size, got)
		assert.Equal(t, corpusText(corpus.Generated(), reply.Len())[:reply.Len()], reply.String())
	}
}

func TestEveryFormStopsWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range selected(t, corpus.Generated(), ".", 4) {
		err := c.withWorkload(func(w workload) error { return w.op(ctx, &output{Writer: io.Discard}) })
		assert.ErrorIs(t, err, context.Canceled, c.Name())
	}
}
