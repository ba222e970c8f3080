package promptcache

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// maxDepth is deeper than any provider nests its own keys. What lies below it is
// copied like a value of the user's, which bounds the recursion.
const maxDepth = 8

// A canonical rewrites a tool, a system prompt or a message in the form of
// [Block.JSON], in one pass. The order of keys is kept, since it counts for a model
// that is shown them. Invalid JSON gives some output, and no error.
type canonical struct {
	src, out []byte

	parts     []part // the blocks of a system prompt, or of a message's content
	shorthand bool   // the one part was a string
	role      string
	notes     // what was found outside the parts
}

// notes are what a stretch of the prompt holds besides its text.
type notes struct {
	marker Marker
	image  bool
}

// A part is the place of one block in the output.
type part struct {
	rawjson.Extent
	notes
}

// rewrite replaces the output with the canonical form of value.
func (c *canonical) rewrite(value []byte, field provider.Field) {
	*c = canonical{src: value, out: c.out[:0], parts: c.parts[:0]}
	c.value(0, field, 0, field == provider.ContentField)
}

// value rewrites the value at src[at:], and returns the offset past it, which is
// greater than at unless the input has ended. If split is set, its elements are the parts.
func (c *canonical) value(at int, field provider.Field, depth int, split bool) int {
	if at == len(c.src) || depth >= maxDepth || field != provider.NestedField && field != provider.ContentField {
		return c.opaque(at)
	}
	switch first := c.src[at]; {
	case first == '{':
		return c.object(at, depth)
	case first == '[':
		c.out = append(c.out, '[')
		for at = c.next(at + 1); !c.closes(at); at = c.next(at) {
			c.separate()
			at = c.element(at, depth, split)
		}
		c.out = append(c.out, ']')
		return min(at+1, len(c.src))
	case first == '"' && field == provider.ContentField:
		c.out, c.shorthand = append(c.out, '['), c.shorthand || split
		at = c.element(at, depth, split)
		c.out = append(c.out, ']')
		return at
	}
	return c.opaque(at)
}

func (c *canonical) element(at, depth int, split bool) int {
	if !split {
		return c.value(at, provider.NestedField, depth+1, false)
	}
	start, outer := len(c.out), c.notes
	c.notes = notes{}
	at = c.value(at, provider.NestedField, depth+1, false)
	c.parts = append(c.parts, part{rawjson.Extent{Start: start, End: len(c.out)}, c.notes})
	c.notes = outer
	return at
}

func (c *canonical) object(at, depth int) int {
	start := len(c.out)
	c.out = append(c.out, '{')
	var text rawjson.Extent
	members, typedAsText := 0, false
	for at = c.next(at + 1); !c.closes(at); at = c.next(at) {
		before := len(c.out)
		c.separate()
		keyStart := len(c.out)
		at = c.next(c.opaque(at))
		key := bytes.Trim(c.out[keyStart:], `"`)
		field := provider.FieldOf(key)
		c.out = append(c.out, ':')
		valueStart := len(c.out)
		at = c.value(at, field, depth+1, depth == 0 && string(key) == "content" && len(c.parts) == 0)

		switch value := c.out[valueStart:]; {
		case field == provider.MarkerField:
			if marker := readMarker(value); marker.Set {
				c.marker = marker
			}
			c.out = c.out[:before]
			continue
		case string(key) == "type":
			typedAsText = provider.IsTextType(value)
			c.image = c.image || provider.IsImageType(value)
		case string(key) == "text" && bytes.HasPrefix(value, []byte(`"`)):
			text = rawjson.Extent{Start: valueStart, End: len(c.out)}
		case string(key) == "role" && depth == 0:
			c.role = rawjson.Unquote(value)
		}
		members++
	}
	if members == 2 && typedAsText && text.End > 0 {
		c.out = append(c.out[:start], text.In(c.out)...)
	} else {
		c.out = append(c.out, '}')
	}
	return min(at+1, len(c.src))
}

// next returns the offset of the next key, value or closing bracket.
func (c *canonical) next(at int) int {
	if at = rawjson.SkipSpace(c.src, at); at < len(c.src) && (c.src[at] == ',' || c.src[at] == ':') {
		return rawjson.SkipSpace(c.src, at+1)
	}
	return at
}

func (c *canonical) closes(at int) bool {
	return at == len(c.src) || c.src[at] == '}' || c.src[at] == ']'
}

// separate writes a comma, unless a list has just been opened.
func (c *canonical) separate() {
	if last := c.out[len(c.out)-1]; last != '{' && last != '[' {
		c.out = append(c.out, ',')
	}
}

// opaque rewrites a value in which no key has a meaning for the provider.
func (c *canonical) opaque(at int) int {
	for depth := 0; at < len(c.src); {
		b := c.src[at]
		at++
		switch b {
		case '"':
			at = c.text(at)
		case ' ', '\t', '\r', '\n':
		case '{', '[':
			c.out, depth = append(c.out, b), depth+1
		case '}', ']':
			c.out, depth = append(c.out, b), depth-1
		default:
			if c.out = append(c.out, b); !c.closes(at) && c.next(at) == at {
				continue // A number or a word goes on.
			}
		}
		if depth <= 0 {
			break
		}
	}
	return at
}

// text rewrites the string whose opening quote stands before src[at].
func (c *canonical) text(at int) int {
	src, copied, quote := c.src, at-1, -1
	for {
		if quote < at {
			n := bytes.IndexByte(src[at:], '"')
			if n < 0 {
				return len(src)
			}
			quote = at + n
		}
		n := bytes.IndexByte(src[at:quote], '\\')
		if n < 0 {
			c.out = append(c.out, src[copied:quote+1]...)
			return quote + 1
		}
		escape := at + n
		at = escape + len(`\n`)
		if src[escape+1] != 'u' && src[escape+1] != '/' {
			continue // It has no shorter form.
		}
		if r, size := unescape(src[escape:quote]); size > 0 {
			c.out = appendRune(append(c.out, src[copied:escape]...), r)
			at, copied = escape+size, escape+size
		}
	}
}

// unescape decodes the \/ or \u escape at the start of s. Its size is 0 if it is invalid.
func unescape(s []byte) (r rune, size int) {
	const unit = len(`\u0000`)
	codeUnit := func(s []byte) (rune, bool) {
		if len(s) < unit || s[0] != '\\' || s[1] != 'u' {
			return 0, false
		}
		n, err := strconv.ParseUint(string(s[2:unit]), 16, 16)
		return rune(n), err == nil
	}
	if s[1] == '/' {
		return '/', len(`\/`)
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(s[unit:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 2 * unit
		}
	}
	return r, unit
}

// appendRune appends r in the shortest form that a JSON string allows.
func appendRune(out []byte, r rune) []byte {
	const plain, escaped, hex = "\"\\\b\f\n\r\t", `"\bfnrt`, "0123456789abcdef"
	switch i := bytes.IndexRune([]byte(plain), r); {
	case i >= 0:
		return append(out, '\\', escaped[i])
	case r < ' ':
		return append(out, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
	}
	return utf8.AppendRune(out, r)
}
