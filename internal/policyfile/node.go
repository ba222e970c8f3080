package policyfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A node is a value in the file. The file is read node by node, and not into a struct,
// so that each error has its line and speaks of keys and not of Go types.
type node struct {
	*yaml.Node
	name string // what errors call it, such as `"threshold"`
}

// parseYAML returns the top value of text, which is null if the text is empty.
func parseYAML(text []byte) (node, error) {
	documents, err := decode(text)
	switch {
	case err != nil:
		cause := yamlPrefix.ReplaceAllString(err.Error(), "")
		return node{}, fmt.Errorf("%s:%d: not valid YAML: %.200s", Name, lineOf(err, text), cause)
	case len(documents) > 1:
		return node{}, node{Node: documents[1]}.errorf(`a second document starts here: remove the "---"`)
	case len(documents) == 0:
		return node{Node: &yaml.Node{}}, nil
	}
	return node{documents[0].Content[0], "the file"}, nil
}

var yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// decode stops after the second document.
func decode(text []byte) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); len(documents) < 2; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

// lineOf returns the line up to which text must be read to cause err. The YAML package
// gives no line for some errors, and for bad indentation that of the enclosing block.
func lineOf(err error, text []byte) int {
	lines := bytes.SplitAfter(text, []byte("\n"))
	return 1 + sort.Search(len(lines)-1, func(i int) bool {
		_, early := decode(bytes.Join(lines[:i+1], nil))
		return early != nil && early.Error() == err.Error()
	})
}

func (n node) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", Name, n.Line, fmt.Sprintf(format, args...))
}

func (n node) isNull() bool { return n.Kind != yaml.AliasNode && n.ShortTag() == "!!null" }

// expect returns an error unless n is of the given kind. Aliases are refused, since a
// small file could use them to describe a huge one.
func (n node) expect(kind yaml.Kind) error {
	words := map[yaml.Kind]string{
		yaml.ScalarNode: "a single value", yaml.SequenceNode: `a list, with "- " before each item`,
		yaml.MappingNode: `a set of "key: value" lines`,
	}
	switch {
	case n.Kind == yaml.AliasNode:
		return n.errorf("%s is an alias: write its value out", n.name)
	case n.Kind != kind:
		return n.errorf("%s must be %s", n.name, words[kind])
	}
	return nil
}

// A reader takes in one value.
type reader func(node) error

// scalar returns a reader that gives the text of a single value to set.
func scalar(set func(text string) error) reader {
	return func(n node) error {
		if err := n.expect(yaml.ScalarNode); err != nil {
			return err
		}
		if n.isNull() || n.Value == "" {
			return n.errorf("%s has no value", n.name)
		}
		if err := set(n.Value); err != nil {
			return n.errorf("%s is %.80q: %.200v", n.name, n.Value, err)
		}
		return nil
	}
}

// into returns a reader that parses a single value, and stores it in target.
func into[T any](target *T, parse func(string) (T, error)) reader {
	return scalar(func(text string) (err error) {
		*target, err = parse(text)
		return err
	})
}

// list returns a reader of a list, which may be left empty.
func list(item reader) reader {
	return func(n node) error {
		if n.isNull() {
			return nil
		}
		if err := n.expect(yaml.SequenceNode); err != nil {
			return err
		}
		for _, child := range n.Content {
			if err := item(node{child, "an item of " + n.name}); err != nil {
				return err
			}
		}
		return nil
	}
}

// pairs calls read for each key of a mapping, which may be left empty.
func (n node) pairs(read func(key, value node) error) error {
	if n.isNull() {
		return nil
	}
	if err := n.expect(yaml.MappingNode); err != nil {
		return err
	}
	keys := firstLines[string]{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := node{pair[0], "a key"}, node{pair[1], fmt.Sprintf("%.80q", pair[0].Value)}
		if err := key.expect(yaml.ScalarNode); err != nil {
			return err
		}
		if err := keys.add(key.Value, key, "the key "+value.name); err != nil {
			return err
		}
		if err := read(key, value); err != nil {
			return err
		}
	}
	return nil
}

// fields reads a mapping that may have only the known keys, and must have the required ones.
func (n node) fields(known map[string]reader, required ...string) error {
	var present []string
	err := n.pairs(func(key, value node) error {
		read := known[key.Value]
		if read == nil {
			return key.errorf("unknown key %s: the keys of %s are %s",
				value.name, n.name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		present = append(present, key.Value)
		return read(value)
	})
	for _, key := range required {
		if err == nil && !slices.Contains(present, key) {
			return n.errorf("%s needs the key %q", n.name, key)
		}
	}
	return err
}

// firstLines finds duplicates. It holds the line on which each value was first seen.
type firstLines[T comparable] map[T]int

func (seen firstLines[T]) add(value T, n node, what string) error {
	if line, ok := seen[value]; ok {
		return n.errorf("%s is already on line %d", what, line)
	}
	seen[value] = n.Line
	return nil
}
