package stubmodel

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/realdata"
)

func TestTheCachedShareIsNearRealBills(t *testing.T) {
	file, err := os.ReadFile(realdata.Path(t, "cache/billed.jsonl"))
	require.NoError(t, err)
	read := func(body []byte) provider.Reply {
		var r provider.ReplyReader
		_, _ = r.Write(body)
		return r.Reply()
	}
	share := func(r provider.Reply) float64 { return float64(r.CachedTokens) / float64(r.PromptTokens) }
	var judged, near int
	for line := range bytes.Lines(file) {
		var conversation struct {
			Source string
			Calls  []struct {
				Path           string
				Request, Usage json.RawMessage
				Judged         bool
			}
		}
		require.NoError(t, json.Unmarshal(line, &conversation))
		stub := cachingStub(t)
		for i, call := range conversation.Calls {
			reply := post(stub, call.Path, string(call.Request))
			require.Equal(t, 200, reply.Code, "%s: %s", conversation.Source, reply.Body)
			got, billed := read(reply.Body.Bytes()), read([]byte(`{"usage":`+string(call.Usage)+"}"))
			if !call.Judged {
				continue
			}
			if judged++; math.Abs(share(got)-share(billed)) <= 0.10 {
				near++
			} else {
				t.Logf("%s, call %d: %.2f cached, and %.2f on the bill", conversation.Source, i+1, share(got), share(billed))
			}
		}
	}
	t.Logf("%d of %d judged calls are within 10 points", near, judged)
	require.NotZero(t, judged)
	assert.GreaterOrEqual(t, 10*near, 9*judged)
}
