// Package span times the phases of an agent loop, and writes a line a round
// for "loopbench report" to read.
//
// One end-to-end number hides which phase to fix, and timers that overlap add
// up to more than the time that passed. A [Recorder] gives every instant of a
// round to exactly one phase, or to none, so that the phases and the
// unaccounted time always sum to the wall time.
//
// Wrap each phase in [Recorder.Start] and [Span.End]; or leave the loop as it
// is and give its HTTP client a [Recorder.Transport]; or do both. No header,
// URL, key or prompt text is ever written.
package span
