//go:build !amd64 || purego

package split

func (m *masks) classify(text string) { m.classifyPortable(text) }
