package loopbench

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/loopbench/loopbench"

var libraries = []string{"rebuild", "encode", "tokencount", "span", "stubmodel"}

// mayImport lists the parts that each part may import. A part is a folder with
// all that is below it.
var mayImport = map[string][]string{
	"internal/wire":     {},
	"rebuild":           {},
	"encode":            {"internal/wire"},
	"tokencount":        {"internal/wire"},
	"span":              {"internal/wire"},
	"internal/corpus":   {"internal/wire", "tokencount"},
	"stubmodel":         {"internal/wire", "tokencount", "span", "internal/corpus"},
	"internal/loop":     append([]string{"internal/wire", "internal/corpus"}, libraries...),
	"internal/suite":    append([]string{"internal/wire", "internal/corpus", "internal/loop"}, libraries...),
	"bench":             {"internal/suite", "internal/corpus"},
	"internal/results":  {},
	"internal/profiles": {},
	"internal/gate":     {"internal/results", "internal/profiles"},
	"internal/phases":   {"span", "internal/wire"},
	"internal/report":   {"internal/results", "internal/profiles", "internal/gate", "internal/phases"},
	"internal/github":   {},
}

// shared are the small helpers that any part may import. They import only each other.
var shared = []string{"internal/escape", "internal/localserver", "internal/outdir", "internal/progress", "internal/realdata", "internal/textfile"}

func goList(t *testing.T, args ...string) []string {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// partOf returns the part that holds one of our packages, or "" for anyone else's.
func partOf(pkg string) string {
	path, ours := strings.CutPrefix(pkg, module+"/")
	if !ours {
		return ""
	}
	folders := strings.Split(path, "/")
	if folders[0] == "internal" {
		return "internal/" + folders[1]
	}
	return folders[0]
}

func TestPartsImportOnlyWhatTheyMay(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		pkgs := strings.Fields(line)
		part := partOf(pkgs[0])
		if part == "" || part == "cmd" || part == "scripts" {
			continue
		}
		allowed, known := mayImport[part]
		assert.True(t, known || slices.Contains(shared, part), "%s has no import rule", part)
		for _, pkg := range pkgs[1:] {
			if other := partOf(pkg); other != "" && other != part {
				assert.Contains(t, slices.Concat(allowed, shared), other, "%s imports %s", pkgs[0], pkg)
			}
		}
	}
}

func TestLibrariesNeedOnlyTheHashAndTheVocabulary(t *testing.T) {
	allowed := []string{"github.com/zeebo/xxh3", "github.com/pkoukk/tiktoken-go-loader/assets"}
	args := []string{"-deps", "-f", `{{.ImportPath}} {{.Standard}} {{join .Imports " "}}`}
	for _, library := range libraries {
		args = append(args, "./"+library)
	}
	standard := map[string]bool{}
	// A package is listed after all that it imports.
	for _, line := range goList(t, args...) {
		fields := strings.Fields(line)
		standard[fields[0]] = fields[1] == "true"
		if partOf(fields[0]) == "" {
			continue
		}
		for _, pkg := range fields[2:] {
			if !standard[pkg] && partOf(pkg) == "" {
				assert.Contains(t, allowed, pkg, "%s is linked into a library", fields[0])
			}
		}
	}
}
