package phases

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// claudeTurn returns a question at a minute of a Claude Code session, and a reply that read nothing from the cache.
func claudeTurn(minute, written, longWritten int) string {
	at := after(time.Duration(minute) * time.Minute)
	return fmt.Sprintf(`{"type":"user","timestamp":%q,"message":{"role":"user","content":"go"}}
{"type":"assistant","timestamp":%q,"message":{"role":"assistant","id":"m%d","model":%q,"content":[],"stop_reason":null,`+
		`"usage":{"output_tokens":1,"cache_read_input_tokens":0,"cache_creation_input_tokens":%d,`+
		`"cache_creation":{"ephemeral_1h_input_tokens":%d}}}}
`, at.Format(time.RFC3339), at.Add(time.Second).Format(time.RFC3339), minute, sonnet, written, longWritten)
}

func TestWritesForAnHour(t *testing.T) {
	log := claudeTurn(0, 1e6, 1e6) + claudeTurn(30, 2e6, 2e6) + claudeTurn(100, 3e6, 0) + claudeTurn(110, 4e6, 0)
	s := readPriced(t, log, "input=4,read=1,write=5,output=0")
	assert.Equal(t, []string{"5000000 idle time past the cache's lifetime", "1000000 unexplained"}, causesOf(s))
	assert.Equal(t, 3*8+7*5.0, *s.Cache.Cost)
	assert.Equal(t, 1*7+5*4.0, *s.Cache.LostCost)
	assert.Contains(t, fmt.Sprint(s.Cache.Notes), "wrote for the longer lifetime cost $8")
	assert.Contains(t, fmt.Sprint(s.Notes), "logged before they ended")
}

func TestAChangeOfThinkingIsACauseWhereTheRulesSaySo(t *testing.T) {
	for model, want := range map[string][]string{
		sonnet:           {"20000 a changed setting at thinking", "10000 unexplained"},
		"gpt-5":          {"20000 a changed setting at reasoning.effort", "10000 unexplained"},
		"gemini-2.5-pro": {"30000 unexplained"},
	} {
		log := `{"type":"session","id":"s","timestamp":"2026-01-02T00:00:00Z","cwd":"/","thinkingLevel":"off"}` + "\n"
		for i, levels := range [][]string{nil, {"high", "off"}, {"low"}} { // The first change is undone before a call.
			for _, level := range levels {
				log += fmt.Sprintf(`{"type":"thinking_level_change","thinkingLevel":%q}`+"\n", level)
			}
			log += fmt.Sprintf(`{"type":"message","timestamp":"2026-01-02T00:00:%d5Z","message":{"role":"assistant",`+
				`"model":%q,"usage":{"input":%d,"cacheRead":0}}}`+"\n", i, model, 10_000*(i+1))
		}
		assert.Equal(t, want, causesOf(read(t, log)), model)
	}
}
