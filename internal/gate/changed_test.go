package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/gate/gittest"
	"github.com/loopbench/loopbench/internal/verdict"
)

func TestAChangeThatReachesNothingBuildsNothing(t *testing.T) {
	t.Parallel()
	const uncompilable = "package p\n\nimport \"os\"\n\nvar x int = os.Getwd\n"
	git := gittest.New(t, map[string]string{
		"go.mod": goMod, ".gitignore": "*.out\ngenerated.go\n", "p.go": uncompilable, "p_test.go": benchmarkFile("A(b *testing.B) {}"),
	})
	git.Write(map[string]string{
		"p.go": "// Package p is.\n" + uncompilable, "README.md": "New.", "cover.out": "mode: set",
		".loopbench/.gitignore": "*\n", ".loopbench/gate.json": "{}",
	})
	r, err := runGate(t, git, Options{Changed: true})
	require.NoError(t, err)
	assert.Equal(t, verdict.Pass, r.Verdict)
	assert.Equal(t, []string{"example.com/m"}, r.Unchanged)
	assert.Equal(t, verdict.MethodCPUAndWall, r.Method)

	git.Write(map[string]string{"generated.go": "package p\n\nvar y int\n"})
	_, err = runGate(t, git, Options{Changed: true, WallOnly: true})
	assert.ErrorContains(t, err, "does not build", "code counts even if git ignores it")
}
