package benchcode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Likeness says how far one benchmark function can be taken for another.
type Likeness int

// The likenesses, from least to most.
const (
	Unlike Likeness = iota
	// Similar means that it uses all of the code under test that the other does, or half of
	// it where one name starts with the other.
	Similar
	// Identical means that only the name differs.
	Identical
)

// Compare says how far the function now of after can be taken for the function was of before.
func Compare(before *Code, was string, after *Code, now string) Likeness {
	if slices.Equal(before.fingerprint(was, (*decl).digest), after.fingerprint(now, (*decl).digest)) {
		return Identical
	}
	wanted, wantedStandard := before.subjects(was)
	used, usedStandard := after.subjects(now)
	if len(wanted) == 0 {
		wanted, used = wantedStandard, usedStandard
	}
	kept := 0
	for _, name := range wanted {
		if slices.ContainsFunc(used, func(n string) bool { return n == name || isRenamed(before, name, after, n) }) {
			kept++
		}
	}
	akin := strings.HasPrefix(now, was) || strings.HasPrefix(was, now)
	if kept > 0 && (kept == len(wanted) || akin && 2*kept >= len(wanted)) {
		return Similar
	}
	return Unlike
}

// subjects returns the names that a function and its helpers use from outside the test
// files: from the standard library, and from elsewhere.
func (c *Code) subjects(function string) (others, standard []string) {
	for d := range closure([]*decl{c.parsed().function(function)}, nil) {
		others, standard = append(others, d.outside...), append(standard, d.standard...)
	}
	slices.Sort(others)
	slices.Sort(standard)
	return slices.Compact(others), slices.Compact(standard)
}

// isRenamed reports whether a declaration of the program only changed its name.
func isRenamed(before *Code, was string, after *Code, now string) bool {
	old, young := before.program(), after.program()
	return old[was] != "" && old[was] == young[now] && young[was] == "" && old[now] == ""
}

// readProgram returns, by name, a hash of each declaration in dir that is not in a test
// file. The name is no part of the hash.
func readProgram(dir string) map[string]string {
	hashes := map[string]string{}
	entries, _ := os.ReadDir(dir) // The go command has read it all before.
	for _, e := range entries {
		if name := e.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			for _, d := range parseFile(name, string(text)).decls {
				if len(d.names) == 1 && d.importPath == "" {
					hashes[d.names[0]] += d.digestWithout(d.names)
				}
			}
		}
	}
	return hashes
}
