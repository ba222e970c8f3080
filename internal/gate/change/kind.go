package change

import (
	"path"
	"slices"
	"strings"
)

// The files that a repository keeps for people and tools, in lower case.
var (
	docsAndScripts = []string{".md", ".markdown", ".mdx", ".rst", ".adoc", ".sh", ".bash", ".bat", ".ps1"}
	docFolders     = []string{"doc", "docs"}
	// These may have the extension ".txt", and a suffix as in LICENSE-MIT.
	projectFiles = []string{
		"authors", "changelog", "changes", "codeowners", "contributing", "contributors", "copying", "dockerfile",
		"licence", "license", "maintainers", "makefile", "notice", "patents", "readme",
	}
)

// isData reports whether a file may be there for a program to read, which it is unless it
// is known to have another purpose. A name that starts with a dot belongs to a tool.
func isData(name string) bool {
	if InTestdata(name) {
		return true
	}
	name = strings.ToLower(name)
	stem, _, _ := strings.Cut(strings.TrimSuffix(path.Base(name), ".txt"), "-")
	inDocs := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
		return slices.Contains(docFolders, folder)
	})
	return !isGo(name) && !inDocs && !strings.Contains("/"+name, "/.") &&
		!slices.Contains(docsAndScripts, path.Ext(name)) && !slices.Contains(projectFiles, stem)
}

// isModuleFile reports whether a file matters only by what the go command makes of it. Tests
// do name go.mod, but to find the top of their module.
func isModuleFile(name string) bool {
	return !InTestdata(name) && (strings.HasSuffix("/"+name, "/vendor/modules.txt") ||
		slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, path.Base(name)))
}

// InTestdata reports whether a path with forward slashes lies in a testdata folder.
func InTestdata(name string) bool { return strings.Contains("/"+name, "/testdata/") }
