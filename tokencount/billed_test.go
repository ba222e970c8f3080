package tokencount

import (
	"encoding/json"
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/realdata"
)

type bill struct {
	Source  string          `json:"source"`
	Request json.RawMessage `json:"request"`
	Tokens  int             `json:"prompt_tokens"`
}

// heldOut picks the quarter of the recordings that the rules were not fitted to.
func (b bill) heldOut() bool { return crc32.ChecksumIEEE([]byte(b.Source))%4 == 0 }

func (b bill) hasTools(t *testing.T) bool {
	var request struct {
		Tools, Functions []json.RawMessage
		Format           map[string]json.RawMessage `json:"response_format"`
		Messages         []struct{ Role string }
	}
	require.NoError(t, json.Unmarshal(b.Request, &request))
	for _, m := range request.Messages {
		if m.Role == "tool" || m.Role == "function" {
			return true
		}
	}
	return len(request.Tools)+len(request.Functions)+len(request.Format) > 0
}

func TestRequestAgainstRealBills(t *testing.T) {
	bills := readLines[bill](t, realdata.Path(t, "tokens/usage.jsonl"))
	for name, heldOut := range map[string]bool{"fitted": false, "held out": true} {
		t.Run(name, func(t *testing.T) {
			var plain, plainRight, rest, restRight, restClose, claimed, claimedRight float64
			for _, b := range bills {
				if b.heldOut() != heldOut {
					continue
				}
				usage, err := Request(b.Request)
				require.NoError(t, err, b.Source)
				miss := max(usage.Tokens-b.Tokens, b.Tokens-usage.Tokens)
				if miss > 0 {
					t.Logf("billed %d, counted %+v: %s", b.Tokens, usage, b.Source)
				}
				right := oneIf(miss == 0)
				if usage.Exact {
					claimed, claimedRight = claimed+1, claimedRight+right
				}
				if b.hasTools(t) {
					rest, restRight = rest+1, restRight+right
					restClose += oneIf(miss <= 3 || 20*miss <= b.Tokens)
				} else {
					plain, plainRight = plain+1, plainRight+right
				}
			}
			t.Logf("plain: %v of %v equal; marked exact: %v of %v equal; the rest: %v of %v close, %v equal",
				plainRight, plain, claimedRight, claimed, restClose, rest, restRight)
			assert.GreaterOrEqual(t, plainRight/plain, 0.95)
			assert.GreaterOrEqual(t, claimed/plain, 0.9)
			assert.GreaterOrEqual(t, claimedRight/claimed, 0.95)
			assert.GreaterOrEqual(t, restClose/rest, 0.90)
		})
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
