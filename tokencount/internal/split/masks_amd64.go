//go:build !purego

package split

func (m *masks) classify(text string) { classifySSE2(m, text[:blockSize]) }

// classifySSE2 needs no check of the processor: every amd64 has SSE2.
//
//go:noescape
func classifySSE2(m *masks, block string)
