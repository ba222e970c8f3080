package jsonscan

import (
	"iter"
	"strings"
)

// A Field is one member of an object.
type Field struct {
	Key   string
	Value string // as it stands in the JSON
	Line  int
}

// IsObject reports whether a value's text is that of an object.
func IsObject(value string) bool { return value != "" && value[0] == '{' }

// IsArray reports whether a value's text is that of an array.
func IsArray(value string) bool { return value != "" && value[0] == '[' }

// Valid reports whether text is one value, with no white space around it.
func Valid(text string) bool {
	v := validator{text: text, final: true}
	return v.value(0, 0) == len(text)
}

// Members yields the keys and values of a valid object, and nothing for any
// other value.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if !IsObject(object) {
			return
		}
		s := Over(object, 1)
		for more, _ := s.Open(); more; more, _ = s.Next('}') {
			key, _ := s.Key()
			if value, err := s.Value(MaxRecord); err != nil || !yield(key, value) {
				return
			}
		}
	}
}

// Elements yields the values of a valid array, and nothing for any other value.
func Elements(array string) iter.Seq[string] {
	return func(yield func(value string) bool) {
		if !IsArray(array) {
			return
		}
		s := Over(array, 1)
		for more, _ := s.Open(); more; more, _ = s.Next(']') {
			if value, err := s.Value(MaxRecord); err != nil || !yield(value) {
				return
			}
		}
	}
}

// Unwrap returns the object or array that a string holds as JSON text, and any
// other value as it is.
func Unwrap(value string) string {
	if strings.HasPrefix(value, `"{`) || strings.HasPrefix(value, `"[`) {
		if inner := strings.TrimSpace(Text(value)); Valid(inner) {
			return inner
		}
	}
	return value
}

// AppendFolded appends key in lower case and without separators, so that
// traceId, TraceID, trace_id and trace.id are the same.
func AppendFolded(dst []byte, key string) []byte {
	for i := range len(key) {
		switch c := key[i]; {
		case 'A' <= c && c <= 'Z':
			dst = append(dst, c+'a'-'A')
		case c != '_' && c != '.' && c != '-' && c != ' ':
			dst = append(dst, c)
		}
	}
	return dst
}
