package provider

import "github.com/loopbench/loopbench/internal/rawjson"

// A scalarScanner reads one JSON value in pieces of any size, and reports each
// string, number and literal in it with its path. Its memory does not grow with
// the value, which for a reply can hold megabytes of image.
//
// A path has a dot before each key, and "[]" for any element of an array:
// ".choices[].delta.content". Keys and strings are not unescaped.
type scalarScanner struct {
	path   []byte
	levels []scalarLevel // of the outer maxScalarDepth containers
	depth  int
	done   bool // the outermost container has closed

	token     []byte // cut at maxScalarBytes
	inString  bool
	inLiteral bool
	escaped   bool
	wantKey   bool
}

type scalarLevel struct {
	pathLen int // of the container's own path
	object  bool
}

const (
	maxScalarDepth = 8 // scalars that lie deeper are not reported
	maxScalarBytes = 256
)

func (s *scalarScanner) reset() {
	*s = scalarScanner{path: s.path[:0], levels: s.levels[:0], token: s.token[:0]}
}

func (s *scalarScanner) write(p []byte, visit func(path, value []byte, quoted bool)) {
	for _, c := range p {
		switch {
		case s.done:
			return
		case s.inString && (s.escaped || c != '"'):
			s.escaped = !s.escaped && c == '\\'
			s.keep(c)
		case s.inString:
			s.endToken(visit)
		case rawjson.IsLiteral(c):
			s.inLiteral = true
			s.keep(c)
		default:
			if s.inLiteral {
				s.endToken(visit)
			}
			s.punctuation(c)
		}
	}
}

func (s *scalarScanner) keep(c byte) {
	if len(s.token) < maxScalarBytes {
		s.token = append(s.token, c)
	}
}

func (s *scalarScanner) endToken(visit func(path, value []byte, quoted bool)) {
	switch {
	case s.depth == 0 || s.depth > maxScalarDepth:
	case s.wantKey:
		s.path = append(s.path[:s.levels[s.depth-1].pathLen], '.')
		s.path = append(s.path, s.token...)
	default:
		visit(s.path, s.token, s.inString)
	}
	s.token, s.inString, s.inLiteral, s.wantKey = s.token[:0], false, false, false
}

func (s *scalarScanner) punctuation(c byte) {
	tracked := 0 < s.depth && s.depth <= maxScalarDepth
	switch c {
	case '"':
		s.inString = true
	case ',':
		s.wantKey = tracked && s.levels[s.depth-1].object
	case '{', '[':
		s.wantKey = c == '{'
		if s.depth++; s.depth <= maxScalarDepth {
			s.levels = append(s.levels, scalarLevel{len(s.path), c == '{'})
			if c == '[' {
				s.path = append(s.path, "[]"...)
			}
		}
	case '}', ']':
		s.wantKey = false
		if tracked {
			s.path = s.path[:s.levels[s.depth-1].pathLen]
			s.levels = s.levels[:s.depth-1]
		}
		s.depth--
		s.done = s.depth <= 0
	}
}
