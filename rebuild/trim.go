package rebuild

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Budget says how much of a history may be sent, and what must stay together.
type Budget[M any] struct {
	// Limit is the most that the kept messages may cost in all.
	Limit int
	// PinnedHead is how many messages at the start are always kept, such as the
	// system prompt and the task. Messages tied to them are kept too.
	PinnedHead int
	// Cost returns what a message costs, usually in tokens. A negative cost
	// counts as 0.
	Cost func(M) int
	// TiedToPrevious reports whether a message is kept or dropped with the one
	// before it, as a tool's result is with its call. Nil ties nothing.
	TiedToPrevious func(M) bool
}

// ErrOverBudget is the error, wrapped, when the pinned head and the newest
// message, with all that is tied to them, cost more than the limit.
var ErrOverBudget = errors.New("rebuild: over budget")

// Trim returns a new slice of the pinned head and as many of the newest
// messages as fit the budget. It never drops the newest message, and returns
// [ErrOverBudget] if that does not fit.
//
// It works back from the newest, and asks the cost of each message at most
// once, so its time depends on what is kept and not on what is dropped.
func Trim[M any](messages []M, budget Budget[M]) ([]M, error) {
	head, err := budget.head(messages)
	if err != nil {
		return nil, err
	}
	spent := budget.add(0, messages[:head])
	from := len(messages)
	for from > head {
		start := from - 1
		for start > head && budget.tied(messages[start]) {
			start--
		}
		with := budget.add(spent, messages[start:from])
		if with > budget.Limit && from < len(messages) {
			break
		}
		spent, from = with, start
		if spent > budget.Limit {
			break
		}
	}
	if spent > budget.Limit {
		return nil, budget.exceeded(spent)
	}
	return slices.Concat(messages[:head], messages[from:]), nil
}

// TrimQuadratic returns what [Trim] does, as loops commonly find it: drop the
// oldest message, count everything again, and repeat.
func TrimQuadratic[M any](messages []M, budget Budget[M]) ([]M, error) {
	head, err := budget.head(messages)
	if err != nil {
		return nil, err
	}
	kept := slices.Concat(messages)
	for {
		spent := budget.add(0, kept)
		if spent <= budget.Limit {
			return kept, nil
		}
		next := head + 1
		for next < len(kept) && budget.tied(kept[next]) {
			next++
		}
		if next >= len(kept) {
			return nil, budget.exceeded(spent)
		}
		kept = slices.Delete(kept, head, next)
	}
}

// head checks b, and returns how many messages are pinned or tied to one that is.
func (b Budget[M]) head(messages []M) (int, error) {
	switch {
	case b.Cost == nil:
		return 0, errors.New("rebuild: Budget.Cost is nil; set it to a function that counts a message")
	case b.Limit < 0 || b.PinnedHead < 0:
		return 0, fmt.Errorf("rebuild: Budget.Limit is %d and Budget.PinnedHead is %d; neither may be negative",
			b.Limit, b.PinnedHead)
	}
	head := min(b.PinnedHead, len(messages))
	for head > 0 && head < len(messages) && b.tied(messages[head]) {
		head++
	}
	return head, nil
}

func (b Budget[M]) tied(m M) bool { return b.TiedToPrevious != nil && b.TiedToPrevious(m) }

// add returns spent plus the cost of messages. It stops at math.MaxInt, so that
// a huge cost cannot wrap round and fit.
func (b Budget[M]) add(spent int, messages []M) int {
	for _, m := range messages {
		spent += min(max(b.Cost(m), 0), math.MaxInt-spent)
	}
	return spent
}

func (b Budget[M]) exceeded(spent int) error {
	return fmt.Errorf("%w: the pinned head and the newest messages cost %d, and the limit is %d; "+
		"shorten them or raise the limit", ErrOverBudget, spent, b.Limit)
}
