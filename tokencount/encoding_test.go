package tokencount

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/realdata"
	"github.com/loopbench/loopbench/tokencount/internal/split"
	"github.com/loopbench/loopbench/tokencount/internal/twin"
)

func mustLoad(tb testing.TB, name string) *Encoding {
	tb.Helper()
	enc, err := Load(name)
	require.NoError(tb, err)
	return enc
}

// A goldenCase is a text with the counts that the real tiktoken gave.
type goldenCase struct {
	Text   string `json:"text"`
	O200k  int    `json:"o200k_base"`
	Cl100k int    `json:"cl100k_base"`
}

func readLines[T any](tb testing.TB, path string) []T {
	tb.Helper()
	file, err := os.Open(path)
	require.NoError(tb, err)
	defer func() { require.NoError(tb, file.Close()) }()
	var lines []T
	for dec := json.NewDecoder(file); dec.More(); {
		var line T
		require.NoError(tb, dec.Decode(&line))
		lines = append(lines, line)
	}
	require.NotEmpty(tb, lines)
	return lines
}

func checkCases(t *testing.T, path string) {
	cases := readLines[goldenCase](t, path)
	o200k, cl100k := mustLoad(t, o200kBase), mustLoad(t, cl100kBase)
	wrong := 0
	for _, c := range cases {
		if got := (goldenCase{c.Text, o200k.Count(c.Text), cl100k.Count(c.Text)}); got != c {
			if wrong++; wrong <= 20 {
				t.Errorf("%+q: counted %d and %d, want %d and %d", c.Text, got.O200k, got.Cl100k, c.O200k, c.Cl100k)
			}
		}
	}
	t.Logf("%d of %d strings differ", wrong, len(cases))
}

func TestGolden(t *testing.T) { checkCases(t, "testdata/golden.jsonl") }

func TestAgainstTiktoken(t *testing.T) {
	path := os.Getenv("TIKTOKEN_CASES")
	if path == "" {
		t.Skip("needs the real tiktoken: run scripts/compare-tiktoken.sh")
	}
	checkCases(t, path)
}

func TestCountMatchesTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := twin.Text(rng, rng.IntN(150))
		for _, plain := range twin.Encodings {
			require.Equal(t, plain.Count(text), mustLoad(t, plain.Name).Count(text), "%s %q", plain.Name, text)
		}
	}
}

func TestRealTranscriptsMatchTwin(t *testing.T) {
	for _, name := range []string{"korean.messages.json", "real-tools.chat.json"} {
		text, err := os.ReadFile(realdata.Path(t, "transcripts/"+name))
		require.NoError(t, err)
		for _, plain := range twin.Encodings {
			assert.Equal(t, plain.Count(string(text)), mustLoad(t, plain.Name).Count(string(text)), "%s %s", plain.Name, name)
		}
	}
}

func FuzzCount(f *testing.F) {
	for _, seed := range twin.Seeds() {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, step uint8) {
		const twinLimit = 2000 // it is quadratic
		for _, plain := range twin.Encodings {
			enc := mustLoad(t, plain.Name)
			got := enc.Count(text)
			if len(text) < twinLimit && twin.Knows(text) {
				require.Equal(t, plain.Count(text), got, plain.Name)
			}
			checkRunning(t, enc, text, func() int { return 1 + int(step) + len(text)/50 })
		}
	})
}

func TestInvalidBytesCountAsAfterJSON(t *testing.T) {
	enc := mustLoad(t, o200kBase)
	for _, text := range []string{"\xff", "a\xe4\xb8", "\xed\xa0\x80 x", strings.Repeat("some words ", 4000) + "\x80\x80word\xc3"} {
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		var sent string
		require.NoError(t, json.Unmarshal(encoded, &sent))
		assert.Equal(t, enc.Count(sent), enc.Count(text))
	}
}

func TestCountDoesNotAllocate(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	texts := []string{"", "hi", strings.Repeat("a", 1e5), strings.Repeat(" ", 1e5), strings.Repeat("=", 1e5), strings.Repeat("中国", 1e4)}
	for range 20 {
		texts = append(texts, strings.ToValidUTF8(twin.Text(rng, 3000), "?"))
	}
	for name := range encodings {
		enc := mustLoad(t, name)
		for _, text := range texts {
			assert.Zero(t, testing.AllocsPerRun(1, func() { enc.Count(text) }), "%s %.40q", name, text)
		}
	}
}

func TestLoadTakesLittleHeap(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := read(o200kBase, split.O200k)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20))
}

func TestConcurrentUseSharesOneEncoding(t *testing.T) {
	var wg sync.WaitGroup
	loaded := make([]*Encoding, 8)
	for i := range loaded {
		wg.Go(func() {
			enc, err := Load(cl100kBase)
			if assert.NoError(t, err) {
				assert.Equal(t, 4, enc.Count("Hello, world!"))
				assert.Equal(t, 2, enc.Count("Hello\xff"))
			}
			loaded[i] = enc
		})
	}
	wg.Wait()
	for _, enc := range loaded {
		assert.Same(t, loaded[0], enc)
	}
}

func TestLoadUnknownListsEncodings(t *testing.T) {
	_, err := Load("p50k_base")
	assert.EqualError(t, err, `tokencount: unknown encoding "p50k_base": the encodings are o200k_base and cl100k_base`)
}
