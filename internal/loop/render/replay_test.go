package render

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReplayVersion1(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1-replay.json")
	require.NoError(t, err)
	var replay Replay
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&replay))

	want, err := os.ReadFile("testdata/v1-replay.txt")
	require.NoError(t, err)
	var text strings.Builder
	ReplayText(&text, &replay)
	assert.Equal(t, string(want), text.String())
}

func TestReplayBar(t *testing.T) {
	assert.Equal(t, strings.Repeat("█", replayBarWidth), replayBar(3, 3))
	assert.Equal(t, "██▌", replayBar(1, 8))
	assert.Empty(t, replayBar(1, 1e6))
	assert.Empty(t, replayBar(0, 0))
}
