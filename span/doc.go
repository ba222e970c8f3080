// Package span times the phases of an agent loop, and writes one line for each
// round of the loop, for "loopbench report" to read.
//
// One end-to-end number hides which phase to fix, and timers that overlap add
// up to more than the time that passed. A [Recorder] gives every instant of a
// round to exactly one phase, or to none, so that the phases and the
// unaccounted time always sum to the wall time.
//
// Measurements reach a Recorder in three ways, which can be combined. The loop
// can wrap each phase in [Recorder.Start] and [Span.End]. Its HTTP client can use
// a [Recorder.Transport], which needs no change to the loop. Or the model's server
// can be wrapped in a [Recorder.Handler]. When a round ends, the Recorder writes
// it as a [Round]. No header, URL, key or prompt text is ever written.
//
// From requests and replies, a Recorder also learns what each call lost of the
// provider's prompt cache, and why. See [CacheMiss].
package span
