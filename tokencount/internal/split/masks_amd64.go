//go:build !purego

package split

var useAVX2 = hasAVX2()

func (m *masks) classify(text string) {
	if useAVX2 {
		classifyAVX2(m, text[:blockSize])
	} else {
		m.classifyPortable(text)
	}
}

// hasAVX2 reports whether both the processor and the system support AVX2.
func hasAVX2() bool

//go:noescape
func classifyAVX2(m *masks, block string)
