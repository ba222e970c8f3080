package sessions

import (
	"cmp"
	"time"

	"github.com/loopbench/loopbench/internal/agentlog"
	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/span"
)

// A run is the rounds of a conversation, which may go on in a later file than the one it started in.
type run struct {
	file     *round.File
	name     string
	subagent bool
	last     callKey
	// These are as the latest call left them.
	lastSent  time.Time
	thinking  string
	longLived bool
}

// continueWith returns the round of the run's next call.
func (r *run) continueWith(c *call) round.Round {
	next := c.round()
	next.Run, next.Idle, next.LongLived = r.name, elapsed(r.lastSent, c.sent), r.longLived
	next.ThinkingChanged = r.thinking != "" && c.thinking != "" && r.thinking != c.thinking
	r.lastSent, r.thinking = c.sent, cmp.Or(c.thinking, r.thinking)
	if next.CacheWriteTokens > 0 {
		r.longLived = next.LongWriteTokens == next.CacheWriteTokens
	}
	return next
}

// A conversation gathers its entries into calls.
type conversation struct {
	name     string
	subagent bool
	run      *run
	open     *call // the latest call, to which more may be added
	// ready is when the model could next be called, and prompted says that input has set it.
	ready    time.Time
	prompted bool
	thinking string
	cut      bool // the history has been cut or summarised since the latest call
}

// A call is a model call and the tools that it asked for.
type call struct {
	conversation *conversation
	line         int
	id, model    string
	thinking     string
	usage        *agentlog.Usage

	failed, inherited, cut, aside bool

	sent, answered time.Time
	// retries and retryTime are the failed attempts that led straight to this one.
	retries   int64
	retryTime float64

	// pending has the tool calls with no result yet, and whether each asks the user.
	pending  map[string]bool
	ranTools bool
	// toolTime is the time that tools have taken, up to toolsUntil, while the model was not running.
	toolTime   float64
	toolsUntil time.Time
}

// add takes the next entry. If that starts a call, it returns the one before.
func (c *conversation) add(e *agentlog.Entry) (finished *call) {
	c.thinking = cmp.Or(e.Thinking, c.thinking)
	if e.Kind != agentlog.Reply {
		c.cut = c.cut || e.Kind == agentlog.Compaction
		if c.open != nil {
			c.open.addResults(e)
		}
		// Bookkeeping marks the start of a call only where no input does.
		if e.Kind != agentlog.Other || !c.prompted {
			c.ready, c.prompted = later(c.ready, e.Time), e.Kind != agentlog.Other
		}
		return nil
	}
	if c.open == nil || c.open.id != e.ReplyID {
		finished, c.open = c.open, c.start(e)
	}
	c.open.addReply(e)
	c.ready = later(c.ready, e.Time)
	return finished
}

func (c *conversation) start(e *agentlog.Entry) *call {
	next := &call{
		conversation: c, line: e.Line, id: e.ReplyID, thinking: c.thinking, cut: c.cut || e.Rewound,
		sent: cmp.Or(e.Sent, c.ready), pending: map[string]bool{},
	}
	if last := c.open; last != nil && last.usage == nil {
		next.cut = next.cut || last.cut
		if last.failed && !c.prompted {
			next.retries, next.retryTime = last.retries+1, last.retryTime+elapsed(last.sent, last.answered)
		}
	}
	c.cut, c.prompted = false, false
	return next
}

func (c *call) addReply(e *agentlog.Entry) {
	c.model, c.failed, c.inherited = cmp.Or(e.Model, c.model), e.Failed, e.Inherited
	// Each part repeats the usage so far, in which only the output grows.
	if e.Usage != nil && (c.usage == nil || e.Usage.Output >= c.usage.Output) {
		c.usage = e.Usage
	}
	for _, tool := range e.Calls {
		c.pending[tool.ID] = tool.AsksUser
	}
	if e.Time.After(c.answered) {
		// Tools start while the reply is streaming, and the time of both is the model's.
		c.answered, c.toolsUntil, c.toolTime = e.Time, e.Time, 0
	}
}

// maxToolOverhead is how many seconds a result may take beyond the time that its tool
// reports. A result that takes longer has waited for the user's permission.
const maxToolOverhead = 2

func (c *call) addResults(e *agentlog.Entry) {
	for _, result := range e.Results {
		asksUser, ok := c.pending[result.CallID]
		if !ok || e.Time.IsZero() {
			continue
		}
		delete(c.pending, result.CallID)
		if !asksUser && !result.Declined {
			seconds := elapsed(c.toolsUntil, e.Time)
			if result.Seconds > 0 && seconds > result.Seconds+maxToolOverhead {
				seconds = result.Seconds
			}
			c.ranTools, c.toolTime = true, c.toolTime+seconds
		}
		c.toolsUntil = later(c.toolsUntil, e.Time)
	}
}

func (c *call) round() round.Round {
	r := round.Round{ModelCalls: 1, Retries: c.retries, Model: c.model, Compacted: c.cut}
	if seconds := elapsed(c.sent, c.answered); seconds > 0 {
		r.Times = append(r.Times, round.Time{Phase: span.Model, Seconds: seconds})
	}
	if c.ranTools {
		r.Times = append(r.Times, round.Time{Phase: span.Tool, Seconds: c.toolTime})
	}
	if c.retries > 0 {
		r.Times = append(r.Times, round.Time{Phase: span.Retry, Seconds: c.retryTime})
	}
	if u := c.usage; u != nil {
		r.PromptTokens, r.CompletionTokens = u.Prompt, u.Output
		r.CachedTokens, r.CacheWriteTokens, r.CacheKnown = u.CacheRead, u.CacheWrite, u.CacheKnown
		r.LongWriteTokens = min(u.LongWrite, u.CacheWrite)
		r.Cost, r.HasCost = round.Cost(u.Cost), u.Cost.Total > 0
	}
	return r
}

// elapsed returns the seconds between two times, or zero if one is unknown or they are out of order.
func elapsed(from, to time.Time) float64 {
	seconds := to.Sub(from).Seconds()
	if from.IsZero() || seconds < 0 || seconds > round.MaxSeconds {
		return 0
	}
	return seconds
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
