package agentlog

import (
	"cmp"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A codexMeter finds the usage of each call, which Codex may log several times. It repeats
// its token_count event whenever the rate limits change, and later versions add a record too.
// The methods return zero for usage that has been returned before.
type codexMeter struct {
	total    Usage // of the session, as the latest event gave it
	counted  Usage // of the latest call, if only an event has given it
	recorded bool  // a record has come since the total last moved
}

// record reads the payload of a token_usage_record.
func (m *codexMeter) record(l *line, payload rawjson.Object) Usage {
	u := codexUsage(l, payload, "usage")
	if u == m.counted {
		m.counted = Usage{}
		return Usage{}
	}
	m.recorded = true
	return u
}

// event reads the info of a token_count event.
func (m *codexMeter) event(l *line, info rawjson.Object) Usage {
	last, total := codexUsage(l, info, "last_token_usage"), codexUsage(l, info, "total_token_usage")
	if total = cmp.Or(total, last); total == m.total || total == (Usage{}) {
		return Usage{}
	}
	before, recorded := m.total, m.recorded
	m.total, m.recorded = total, false
	switch added := total.Prompt - before.Prompt; {
	case recorded:
		last = Usage{}
	case info["last_token_usage"] == nil && added > 0:
		last = Usage{
			Prompt: added, Output: max(0, total.Output-before.Output), CacheKnown: total.CacheKnown,
			CacheRead: max(0, total.CacheRead-before.CacheRead), CacheWrite: max(0, total.CacheWrite-before.CacheWrite),
		}
	case info["last_token_usage"] == nil: // The total starts again when a session is resumed.
		last = total
	case before.Prompt > 0 && added > last.Prompt:
		l.warning = "the session's total grew by more than this call used, so the log leaves out some calls"
	}
	m.counted = last
	return last
}

func codexUsage(l *line, o rawjson.Object, key string) Usage {
	usage := l.object(o, key)
	return Usage{
		Prompt: l.tokens(usage, "input_tokens"), Output: l.tokens(usage, "output_tokens"),
		CacheRead: l.tokens(usage, "cached_input_tokens"), CacheWrite: l.tokens(usage, "cache_write_input_tokens"),
		CacheKnown: rawjson.IsSet(usage["cached_input_tokens"]),
	}
}
