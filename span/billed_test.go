package span_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/realdata"
	"github.com/loopbench/loopbench/span"
)

// Real calls that read most of what was sent before must lose nothing, and those that read none of it must.
func TestRealBills(t *testing.T) {
	data, err := os.ReadFile(realdata.Path(t, "cache/billed.jsonl"))
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var conversation struct {
			Calls []struct {
				Path           string
				Request, Usage json.RawMessage
			}
		}
		require.NoError(t, json.Unmarshal(line, &conversation))
		var out file
		rec := span.NewRecorder(&out, span.Config{})
		for _, call := range conversation.Calls {
			provider := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = w.Write([]byte(`{"usage":` + string(call.Usage) + "}"))
			})
			req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, call.Path, bytes.NewReader(call.Request))
			rec.Handler(provider).ServeHTTP(httptest.NewRecorder(), req)
		}
		require.NoError(t, rec.Close())

		before := map[string]int64{}
		for _, r := range out.rounds(t) {
			require.Equal(t, 1, r.CacheChecked)
			require.LessOrEqual(t, r.CachedTokens+r.CacheWriteTokens, r.PromptTokens)
			unread := max(min(before[r.Run], r.PromptTokens)-r.CachedTokens, 0)
			if len(r.PrefixBreaks) == 0 && unread > 1024 {
				require.Equal(t, unread, r.LostTokens)
			}
			require.LessOrEqual(t, r.LostTokens, unread)
			before[r.Run] = r.PromptTokens
		}
	}
}
