package benchfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzPattern(f *testing.F) {
	f.Add(`A/(b|c)|[/|]\/`)
	f.Add("BenchmarkA/a+b")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := ParsePattern(text); err == nil {
			p.Within("BenchmarkA")
		}
		name := strings.ToValidUTF8(text[:min(len(text), 500)], "")
		assert.Len(t, splitOutsideBrackets(Exactly(name), '|'), 1)
		assert.Len(t, splitOutsideBrackets(Exactly(name), '/'), strings.Count(name, "/")+1)
	})
}
