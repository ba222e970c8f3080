package render

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/loop"
)

func TestTextOfVersion1(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1-replay.json")
	require.NoError(t, err)
	var replay loop.Result
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&replay))

	want, err := os.ReadFile("testdata/replay.txt")
	require.NoError(t, err)
	var text strings.Builder
	Text(&text, &replay)
	assert.Equal(t, string(want), text.String())
}

func TestBar(t *testing.T) {
	assert.Equal(t, strings.Repeat("█", barWidth), bar(3, 3))
	assert.Equal(t, "██▌", bar(1, 8))
	assert.Empty(t, bar(1, 1e6))
	assert.Empty(t, bar(0, 0))
}
