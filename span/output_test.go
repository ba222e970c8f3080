package span

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// sampleRounds is what the version 1 files under testdata hold.
func sampleRounds() []Round {
	const ms = time.Millisecond
	start := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	type phases = map[string]time.Duration
	return []Round{{
		Version: 1, Run: "first", Round: 1, Cold: true, Corpus: "9f2c41d07ab3", Start: start,
		Wall: 100 * ms, Unaccounted: 2 * ms, ModelCalls: 1,
		Phases: phases{Build: 9 * ms, Encode: 4 * ms, Count: 3 * ms, Model: 60 * ms, Decode: ms, Tool: 20 * ms, Glue: ms},
		Usage:  Usage{PromptBytes: 4000, PromptTokens: 1100, GeneratedTokens: 50},
	}, {
		Version: 1, Run: "second", Round: 1, Corpus: "9f2c41d07ab3", Start: start.Add(time.Second),
		Wall: 90 * ms, Unaccounted: ms, ModelCalls: 2,
		Phases: phases{Build: 5 * ms, Model: 70 * ms, "retrieve": 10 * ms, "=rank, \"top\"": 4 * ms},
		Usage:  Usage{PromptBytes: 8000, PromptTokens: 2200, GeneratedTokens: 80},
	}, {
		Version: 1, Run: "transport", Round: 1, Corpus: "9f2c41d07ab3", Start: start.Add(2 * time.Second),
		Wall: 650 * ms, Overhead: ms, ModelCalls: 1, Failures: 1, Retries: 1, FirstToken: []time.Duration{45 * ms},
		Phases:   phases{Client: 30 * ms, Connect: 2 * ms, Retry: 8 * ms, RetryWait: 500 * ms, Model: 110 * ms},
		Usage:    Usage{PromptBytes: 9000, PromptTokens: 2500, CachedTokens: 1024, GeneratedTokens: 70},
		Compared: 1, ResentBytes: 7000, PrefixBreaks: []string{"tools[2].function.parameters"},
	}, {
		Version: 1, Run: "transport", Round: 2, Corpus: "9f2c41d07ab3", Start: start.Add(2651 * ms),
		Wall: 125 * ms, Overhead: ms, ModelCalls: 1,
		Phases:   phases{Client: 25 * ms, Model: 100 * ms},
		Usage:    Usage{PromptBytes: 9000, PromptTokens: 2500, CachedTokens: 2432, GeneratedTokens: 60},
		Compared: 1, ResentBytes: 9000, Identical: 1,
	}}
}

func TestWritesVersion1(t *testing.T) {
	for file, csv := range map[string]bool{"testdata/v1.jsonl": false, "testdata/v1.csv": true} {
		var got bytes.Buffer
		out := output{w: &got, csv: csv}
		for _, r := range sampleRounds() {
			out.write(&r)
		}
		require.NoError(t, out.err)
		want, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Equal(t, string(want), got.String(), file)
	}
}

func TestRoundDecodesVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.jsonl")
	require.NoError(t, err)
	var got []Round
	for line := range bytes.Lines(data) {
		var r Round
		require.NoError(t, json.Unmarshal(line, &r))
		got = append(got, r)
	}
	require.Equal(t, sampleRounds(), got)
}
