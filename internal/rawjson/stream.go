package rawjson

// A Stream reads one JSON object or array that arrives in pieces of any size,
// and reports each string, number and literal in it with its path. Its memory
// does not grow with the value, which for a model's reply can hold megabytes of
// image. The zero value is ready for use.
//
// A path has a dot before each key, and "[]" for any element of an array:
// ".choices[].delta.content". Keys and strings are not unescaped, and are cut at
// 256 bytes. Values nested more than 8 deep are not reported.
type Stream struct {
	path  []byte
	open  []container // the outer maxStreamDepth containers
	depth int
	done  bool // the outermost container has closed

	token     []byte // cut at maxStreamToken
	inString  bool
	inLiteral bool
	escaped   bool
	wantKey   bool
}

// A container is an object or an array that has been opened and not yet closed.
type container struct {
	pathLen int // of the container's own path
	object  bool
}

const (
	maxStreamDepth = 8
	maxStreamToken = 256
)

// Done reports whether the value has ended. Later bytes are ignored.
func (s *Stream) Done() bool { return s.done }

// Reset makes s ready for another value.
func (s *Stream) Reset() {
	*s = Stream{path: s.path[:0], open: s.open[:0], token: s.token[:0]}
}

// Scan reads the next piece, and calls visit for each scalar that ends in it. The
// path and the value are valid only during that call.
func (s *Stream) Scan(p []byte, visit func(path, value []byte, quoted bool)) {
	for _, c := range p {
		switch {
		case s.done:
			return
		case s.inString && (s.escaped || c != '"'):
			s.escaped = !s.escaped && c == '\\'
			s.keep(c)
		case s.inString:
			s.endToken(visit)
		case isLiteral(c):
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

func (s *Stream) keep(c byte) {
	if len(s.token) < maxStreamToken {
		s.token = append(s.token, c)
	}
}

func (s *Stream) endToken(visit func(path, value []byte, quoted bool)) {
	switch {
	case s.depth == 0 || s.depth > maxStreamDepth:
	case s.wantKey:
		s.path = append(s.path[:s.open[s.depth-1].pathLen], '.')
		s.path = append(s.path, s.token...)
	default:
		visit(s.path, s.token, s.inString)
	}
	s.token, s.inString, s.inLiteral, s.wantKey = s.token[:0], false, false, false
}

func (s *Stream) punctuation(c byte) {
	tracked := 0 < s.depth && s.depth <= maxStreamDepth
	switch c {
	case '"':
		s.inString = true
	case ',':
		s.wantKey = tracked && s.open[s.depth-1].object
	case '{', '[':
		s.wantKey = c == '{'
		if s.depth++; s.depth <= maxStreamDepth {
			s.open = append(s.open, container{len(s.path), c == '{'})
			if c == '[' {
				s.path = append(s.path, "[]"...)
			}
		}
	case '}', ']':
		s.wantKey = false
		if tracked {
			s.path = s.path[:s.open[s.depth-1].pathLen]
			s.open = s.open[:s.depth-1]
		}
		s.depth--
		s.done = s.depth <= 0
	}
}
