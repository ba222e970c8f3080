package change

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDataIsCopiedAndTheProgramIsNot(t *testing.T) {
	const program = "package p\nimport \"embed\"\n//go:embed all:rules\nvar rules embed.FS\n"
	trees := writeTrees(t, map[string]edit{
		"p.go": {program, program + "\n"}, "rules/a": {"1", "2"}, "same": both("1"),
		"testdata/a.go": {"1", "2"}, "testdata/gone": {"1", ""}, "testdata/was-file": {"1", ""},
		"shared/in": {"1", "2"}, "testdata/shared": both("-> ../shared"), "testdata/p.go": both("-> ../p.go"),
		"testdata/made/in": {"1", "2"}, "testdata/made/plugin.so": {"1", "2"}, "testdata/stray": {"", "1"},
	})
	folder := filepath.Join(trees.Head, "testdata", "was-file")
	require.NoError(t, os.Mkdir(folder, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "a"), nil, 0o666))
	trees.Ignored = []string{"testdata/made", "testdata/stray"}
	diff, err := Compare(trees)
	require.NoError(t, err)
	files := slices.Sorted(maps.Keys(diff.Inputs()))
	require.Equal(t, []string{
		"shared/in", "testdata/a.go", "testdata/gone", "testdata/made/in", "testdata/was-file", "testdata/was-file/a",
	}, files)
	assert.Contains(t, diff.Inputs()["shared/in"], "testdata/shared/in")
	assert.Equal(t, []string{"testdata/stray"}, diff.Strays())

	require.NoError(t, diff.CopyToBase(files))
	diff, err = Compare(trees)
	require.NoError(t, err)
	assert.Empty(t, diff.Inputs())
}
