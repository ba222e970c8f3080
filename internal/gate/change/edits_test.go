package change

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/profiles"
)

func TestEditsAreTheDeclarationsThatDiffer(t *testing.T) {
	trees := writeTrees(t, map[string]edit{"p/p.go": {`package p
const size = 8
func Moved() { work() }
func (t *T[K]) Edited() {
	a()
	b()
	c()
}
func Shortened() {
	a()
	b()
	c()
}
func Uses() int { return size }
func Marked() {}
func Gone() {}
`, `package p
const size = 9
func (t *T[K]) Edited() {
	z()
	// Only a comment.
	b()
	b()
	c()
}
func Shortened() {
	a()
	c()
}
func Uses() int { return size }
// Moved has a comment now.
func Moved() { work() }
//go:noinline
func Marked() {}
func New() {}
`}})
	diff, err := Compare(trees)
	require.NoError(t, err)
	edits := diff.Edits(graphsOf(trees, "p", "p.go"))
	assert.Equal(t, []profiles.Edit{
		{Name: "p size", First: 2, Last: 2, Lines: []int{2}},
		{Name: "p T[K].Edited", First: 3, Last: 9, Lines: []int{4, 6}},
		{Name: "p Shortened", First: 10, Last: 13, Lines: []int{12}},
		{Name: "p Marked", First: 17, Last: 18, Lines: []int{17}},
		{Name: "p New", Added: true, First: 19, Last: 19, Lines: []int{19}},
		{Name: "p Uses", First: 14, Last: 14},
	}, edits[head].Files["p/p.go"])
	assert.Contains(t, edits[base].Files["p/p.go"], profiles.Edit{Name: "p Gone", Added: true, First: 16, Last: 16, Lines: []int{16}})
}
