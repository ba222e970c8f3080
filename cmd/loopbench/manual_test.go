package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tests here hold the manual to the product, by the language of each fenced block:
//
//   - sh blocks are run, in order, in a copy of the repository. A line that should
//     exit 1 ends in "# exits 1".
//   - bash blocks take minutes or need a service, so only their commands, flags and
//     scripts are checked to exist.
//   - go blocks must stand line for line in a file that is compiled.

var repository = os.DirFS("../..")

var (
	fencedBlock  = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	failingLine  = regexp.MustCompile(`(?m)^(.*?) *# exits (\d)$`)
	ourCommand   = regexp.MustCompile(`(?m)(?:^|[ (]|\./cmd/)loopbench( [^#|&;>)\n]*)`)
	ourScript    = regexp.MustCompile(`(?:scripts|\.ci)/[\w./-]+`)
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
)

func readRepositoryFile(t *testing.T, name string) string {
	data, err := fs.ReadFile(repository, name)
	require.NoError(t, err)
	return string(data)
}

// repositoryFiles lists the source files, without what tools leave beside them.
func repositoryFiles(t *testing.T) (names []string) {
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && slices.Contains([]string{".git", ".loopbench", ".tools", "dist"}, d.Name()):
			return fs.SkipDir
		case d.Type().IsRegular() && name != ".git":
			names = append(names, name)
		}
		return nil
	}))
	return names
}

func forEachManualPage(t *testing.T, check func(t *testing.T, name, text string)) {
	t.Parallel()
	names, err := fs.Glob(repository, "docs/*.md")
	require.NoError(t, err)
	for _, name := range append(names, "README.md") {
		t.Run(path.Base(name), func(t *testing.T) {
			t.Parallel()
			check(t, name, readRepositoryFile(t, name))
		})
	}
}

func blocksOf(text, language string) (blocks []string) {
	for _, match := range fencedBlock.FindAllStringSubmatch(text, -1) {
		if match[1] == language {
			blocks = append(blocks, strings.ReplaceAll(match[2], "\\\n", " "))
		}
	}
	return blocks
}

func TestManualCommandsRun(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the manual's commands need bash")
	}
	files := repositoryFiles(t)
	forEachManualPage(t, func(t *testing.T, _, text string) {
		script := strings.Join(blocksOf(text, "sh"), "")
		if script == "" {
			return
		}
		dir := t.TempDir()
		for _, name := range files {
			copied := filepath.Join(dir, name)
			require.NoError(t, os.MkdirAll(filepath.Dir(copied), 0o777))
			require.NoError(t, os.WriteFile(copied, []byte(readRepositoryFile(t, name)), 0o777))
		}
		script = failingLine.ReplaceAllString(script, `status=0; $1 || status=$$?; test $$status = $2`)
		cmd := exec.CommandContext(t.Context(), "bash", "-exo", "pipefail", "-c", script)
		cmd.Dir = dir
		// The user's own settings must not aim a replay at a live model.
		cmd.Env = append(cmd.Environ(), "LLM_BASE_URL=", "LLM_MODEL=", "LLM_API_KEY=", "GITHUB_STEP_SUMMARY=")
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	})
}

// checkCommandsExist parses each of our commands in a shell script, and runs none.
func checkCommandsExist(t *testing.T, script string) {
	for _, match := range ourCommand.FindAllStringSubmatch(script, -1) {
		root := newRootCommand()
		addCobraCommands(root)
		cmd, args, err := root.Find(acceptGoSpelling(root, strings.Fields(match[1])))
		if assert.NoError(t, err, match[0]) {
			cmd.InitDefaultHelpFlag()
			cmd.InitDefaultVersionFlag()
			assert.NoError(t, cmd.ParseFlags(args), match[0])
		}
	}
	for _, name := range ourScript.FindAllString(script, -1) {
		_, err := fs.Stat(repository, name)
		assert.NoError(t, err)
	}
}

func TestManualLongCommandsExist(t *testing.T) {
	forEachManualPage(t, func(t *testing.T, _, text string) {
		checkCommandsExist(t, strings.Join(blocksOf(text, "bash"), ""))
	})
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		assert.Contains(t, cmd.Example, cmd.CommandPath())
		checkCommandsExist(t, strings.ReplaceAll(cmd.Example, "\\\n", " "))
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	root := newRootCommand()
	addCobraCommands(root)
	check(root)
}

func TestManualSnippetsAreCompiled(t *testing.T) {
	// Indentation, alignment and blank lines do not matter.
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var sources []string
	for _, name := range repositoryFiles(t) {
		if path.Ext(name) == ".go" && !strings.Contains(name, "testdata/") {
			sources = append(sources, words(readRepositoryFile(t, name)))
		}
	}
	forEachManualPage(t, func(t *testing.T, _, text string) {
		for _, block := range blocksOf(text, "go") {
			compiled := slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, words(block)) })
			assert.True(t, compiled, "no Go file holds this snippet:\n%s", block)
		}
	})
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	forEachManualPage(t, func(t *testing.T, name, text string) {
		for _, link := range relativeLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
			target := name
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			if _, err := fs.Stat(repository, target); !assert.NoError(t, err) || link[2] == "" {
				continue
			}
			var anchors []string
			for _, h := range heading.FindAllStringSubmatch(readRepositoryFile(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, link[2], "a heading of %s", target)
		}
	})
}
