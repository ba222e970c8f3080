package tokencount

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

func TestGolden(t *testing.T) {
	for _, c := range readLines[goldenCase](t, "testdata/golden.jsonl") {
		for name, want := range map[string]int{o200kBase: c.O200k, cl100kBase: c.Cl100k} {
			enc := mustLoad(t, name)
			assert.Equal(t, want, enc.Count(c.Text), "%s %q", name, c.Text)
			r := enc.NewRunning()
			for i := range len(c.Text) {
				r.write(c.Text[i : i+1])
			}
			assert.Equal(t, want, r.Count(), "running %s %q", name, c.Text)
		}
	}
}
