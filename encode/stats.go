package encode

import "fmt"

// Stats says what one call of [Incremental.Encode] did with the messages.
// Each message is in exactly one of the three counts.
type Stats struct {
	// Reused counts the messages whose JSON came from an earlier call.
	Reused int
	// Changed counts those that were encoded because they were new or had changed.
	Changed int
	// Uncacheable counts those that are encoded on every call, because the encoder
	// cannot safely tell whether they have changed.
	Uncacheable int
	// Reason names the first uncacheable message and the part that makes it so,
	// or is "" if there is none. It holds no text from a message.
	Reason string
}

// Stats describes the latest call of Encode, and is zero if that failed. It must
// not be called while Encode is running.
func (e *Incremental[M]) Stats() Stats {
	t := e.tally
	if t.messages == 0 {
		return Stats{}
	}
	s := Stats{Reused: t.messages - t.changed - t.uncacheable, Changed: t.changed, Uncacheable: t.uncacheable}
	if t.cause != nil {
		s.Reason = fmt.Sprintf("message %d: %v", t.first, t.cause)
	}
	return s
}

// A tally holds the makings of Stats, so that Encode formats nothing.
type tally struct {
	messages             int // zero until the call has succeeded
	changed, uncacheable int
	first                int   // the index of the first uncacheable message
	cause                error // why that message is uncacheable
}

func (t *tally) addUncacheable(index int, cause error) {
	if t.uncacheable++; t.uncacheable == 1 {
		t.first, t.cause = index, cause
	}
}
