package render

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/suite"
)

func storedResult(t *testing.T) *suite.Result {
	stored, err := os.ReadFile("testdata/v1-run.json")
	require.NoError(t, err)
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	r := new(suite.Result)
	require.NoError(t, decoder.Decode(r))
	return r
}

func TestText(t *testing.T) {
	var text strings.Builder
	r := storedResult(t)
	r.Corpus.Name = "a\x1b[31m.json"
	Text(&text, r, func(name string) string { return "out/" + name })
	assert.Equal(t, `corpus: 0011223344556677 (a\x1b[31m.json)
The corpus was extended.
Each figure is the median time per turn. Growth is the fitted exponent per turn.

Encode: encoding
  messages         16            256           growth/turn
  edit=append
    full           16.0 µs ±25%  256 µs ±25%   N^1.00
    incremental    2.00 µs ±25%  2.00 µs ±25%  N^0.00
  speed-up of incremental over full
    edit=append    8.0×          128×
    edit=rerender                4.0×

At 256 messages, Encode incremental runs 128× as fast as full (4.0× with rerender).

Samples: out/run.txt
Profiles and flame graphs: out/p
Page: out/run.html
`, text.String())
}

func TestVersion1StillReads(t *testing.T) {
	r := storedResult(t)
	assert.Equal(t, 1, r.Version)
	edit := r.Families[0].Edits[0]
	assert.Equal(t, []suite.SpeedUp{{Size: 16, Factor: 8}, {Size: 256, Factor: 128}}, edit.SpeedUps)
	assert.InDelta(t, 1, *edit.Curves[0].Exponent, 1e-9)
}
