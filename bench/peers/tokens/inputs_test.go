package tokens

import (
	"cmp"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/realdata"
)

var textPath = flag.String("text", "", "also count the text in this `file`")

// An input is texts that are counted one call each.
type input struct {
	name string
	read func(testing.TB) []string
}

func inputs() []input {
	all := []input{
		agentHistory(),
		{"go", goSource},
		{"chinese", literature("sunzi-bingfa-simplified")},
		{"japanese", literature("rashomon")},
		{"korean", literature("unsu-joh-eun-nal")},
		{"korean-chat", recorded("korean.messages.json")},
	}
	if *textPath != "" {
		all = append(all, input{"file", func(tb testing.TB) []string { return []string{readFile(tb, *textPath)} }})
	}
	return all
}

func agentHistory() input {
	if os.Getenv("LOOPBENCH_DATA") == "" {
		return input{"generated", func(testing.TB) []string { return messageTexts(corpus.Generated()) }}
	}
	return input{"transcript", recorded("coding-899.chat.json")}
}

func recorded(name string) func(testing.TB) []string {
	return func(tb testing.TB) []string {
		c, err := corpus.Load(realdata.Path(tb, "transcripts/"+name), nil)
		require.NoError(tb, err)
		return messageTexts(c)
	}
}

func messageTexts(c *corpus.Corpus) (texts []string) {
	for _, m := range c.History(cmp.Or(c.Len(), 1024)) {
		texts = append(texts, m.Text())
	}
	return texts
}

// goSource returns the source of net/http, without its tests.
func goSource(tb testing.TB) (texts []string) {
	paths, err := filepath.Glob(filepath.Join(goTool(tb, "env", "GOROOT"), "src", "net", "http", "*.go"))
	require.NoError(tb, err)
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			texts = append(texts, readFile(tb, path))
		}
	}
	require.NotEmpty(tb, texts)
	return texts
}

// literature returns one of the works that golang.org/x/text keeps as test data:
// Sunzi's Art of War, Akutagawa's Rashomon, and Hyun Jin-geon's A Lucky Day.
func literature(name string) func(testing.TB) []string {
	return func(tb testing.TB) []string {
		dir := goTool(tb, "list", "-f", "{{.Dir}}", "golang.org/x/text/encoding")
		return []string{readFile(tb, filepath.Join(dir, "testdata", name+"-utf-8.txt"))}
	}
}

func goTool(tb testing.TB, args ...string) string {
	out, err := exec.Command("go", args...).Output()
	require.NoError(tb, err, "go %v", args)
	return strings.TrimSpace(string(out))
}

func readFile(tb testing.TB, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(tb, err)
	return string(text)
}
