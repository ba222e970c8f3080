package change

import (
	"go/token"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/gate/lex"
)

// exits are the functions by which code can learn of a folder other than its own.
var exits = []string{
	"Abs", "Caller", "Callers", "Command", "CommandContext", "Environ", "EvalSymlinks", "ExpandEnv", "FileLine",
	"Getenv", "Getwd", "LookupEnv",
}

// clues are what some code shows of the files that it may read.
type clues struct {
	// names are the parts between slashes of every string that could be a path. Hints are those
	// in a test file or in a file that can open others, where even a folder or an extension means
	// something. Globs are the hints that are patterns with an extension.
	names, hints map[string]bool
	globs        []string
	leaves       bool // it may leave its folder
}

func newClues() *clues { return &clues{names: map[string]bool{}, hints: map[string]bool{}} }

func readClues(file string) *clues {
	c := newClues()
	source, err := os.ReadFile(file)
	c.leaves = err != nil
	hint, inImport, depth := strings.HasSuffix(file, "_test.go"), false, 0
	for w := range lex.Words(source) {
		switch w.Token {
		case token.IMPORT:
			inImport = true
		case token.LPAREN:
			depth++
		case token.RPAREN:
			depth--
		case token.SEMICOLON:
			inImport = inImport && depth > 0
		case token.IDENT:
			c.leaves = c.leaves || slices.Contains(exits, w.Text)
		case token.STRING:
			if text, _ := strconv.Unquote(w.Text); inImport {
				hint = hint || isOpener(text)
			} else {
				c.addString(text, hint)
			}
		}
	}
	return c
}

var verbsAsGlobs = strings.NewReplacer("%s", "*", "%v", "*", "%d", "*")

func (c *clues) addString(text string, hint bool) {
	if strings.Contains(text, "://") || strings.Contains(text, "\n") {
		return
	}
	// The whole path of one file says nothing of the others in its folder.
	if file := path.Base(text); strings.LastIndex(file, ".") > 1 && !strings.ContainsAny(text, "*%") {
		hint = false
	}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == '\\' }) {
		if part == "." && text != "." {
			continue
		}
		c.names[part], c.leaves = true, c.leaves || part == ".."
		if !hint || c.hints[part] {
			continue
		}
		c.hints[part] = true
		// Without a plain extension, it is more likely a regular expression or a message.
		ext := path.Ext(part)
		if len(ext) > 1 && !strings.ContainsAny(ext, "*%[?") && strings.ContainsAny(part, "*%") {
			c.globs = append(c.globs, verbsAsGlobs.Replace(part))
		}
	}
}

func (c *clues) add(other *clues) {
	maps.Copy(c.names, other.names)
	maps.Copy(c.hints, other.hints)
	c.globs, c.leaves = append(c.globs, other.globs...), c.leaves || other.leaves
}
