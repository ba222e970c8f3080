package checkout

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/gate/gittest"
)

func pointer(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n",
		sha256.Sum256([]byte(content)), len(content))
}

func TestBothSidesGetTheSameFormOfAnLFSFile(t *testing.T) {
	git := gittest.New(t, map[string]string{
		".gitattributes": "*.bin filter=lfs\n",
		"same.bin":       pointer("same"), "edited.bin": pointer("old"), "deleted.bin": pointer("gone"), "moved-in.dat": "plain",
	})
	base := git.Git("rev-parse", "HEAD")
	git.Git("rm", "deleted.bin")
	git.Commit(map[string]string{
		".gitattributes": "*.bin filter=lfs\n*.dat filter=lfs\n",
		"edited.bin":     pointer("new"), "added.bin": pointer("added"), "moved-in.dat": pointer("plain"),
	})
	git.Git("config", "filter.lfs.required", "true")
	pointers := map[string]string{
		"same.bin": pointer("same"), "edited.bin": pointer("new"), "added.bin": pointer("added"), "moved-in.dat": pointer("plain"),
	}
	contents := map[string]string{"same.bin": "same", "edited.bin": "new", "added.bin": "added", "moved-in.dat": "plain"}
	const online, offline, skipping = "cat >/dev/null; printf 'fetched %%s' %f", "false", "cat"

	for _, c := range []struct {
		name, smudge    string
		head            map[string]string
		edited, deleted string
		unfetched       []string
	}{
		{"pointers", online, pointers, pointer("new"), pointer("gone"), []string{"added.bin", "deleted.bin", "edited.bin"}},
		{"content", online, contents, "fetched edited.bin", "fetched deleted.bin", nil},
		{"no credentials", offline, contents, "new", "", []string{"deleted.bin", "edited.bin"}},
		{"a filter that skips", skipping, contents, "new", pointer("gone"), []string{"deleted.bin", "edited.bin"}},
	} {
		git.Git("config", "filter.lfs.smudge", c.smudge)
		git.Write(c.head)
		r := open(t, git.Dir)
		copied, err := r.Export(t.Context(), base, r.scratch.Path("base"), "")
		require.NoError(t, err, c.name)
		assert.Equal(t, c.head["same.bin"], text(t, copied.Root, "same.bin"), c.name)
		assert.Equal(t, c.head["moved-in.dat"], text(t, copied.Root, "moved-in.dat"), c.name)
		assert.Equal(t, c.edited, text(t, copied.Root, "edited.bin"), c.name)
		deleted, _ := os.ReadFile(filepath.Join(copied.Root, "deleted.bin"))
		assert.Equal(t, c.deleted, string(deleted), c.name)
		assert.NoFileExists(t, filepath.Join(copied.Root, "added.bin"), c.name)
		assert.Equal(t, c.unfetched, copied.Unfetched, c.name)
		assert.Len(t, copied.Warnings, min(len(c.unfetched), 1), c.name)
	}
}
