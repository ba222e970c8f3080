package record

import (
	"encoding/json"
	"iter"
	"strings"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A Field is one member of a JSON object.
type Field struct {
	Key   string
	Value string // as it stands in the JSON
	Line  int
}

// IsObject reports whether a value's text is that of an object.
func IsObject(value string) bool { return value != "" && value[0] == '{' }

// IsArray reports whether a value's text is that of an array.
func IsArray(value string) bool { return value != "" && value[0] == '[' }

// StartsWithDigit reports whether text starts as a number of zero or more does.
func StartsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// maskNonFinite replaces NaN and Infinity, which Python writes and JSON forbids,
// with valid values of the same length. It changes strings too, so the result
// only serves to validate text and to find offsets in it.
func maskNonFinite(text string) string {
	text = strings.ReplaceAll(text, "NaN", "[ ]")
	if strings.Contains(text, "Infinity") {
		text = strings.ReplaceAll(text, "-Infinity", "[       ]")
		text = strings.ReplaceAll(text, "Infinity", "[      ]")
	}
	return text
}

func isValid(text string) bool { return json.Valid([]byte(maskNonFinite(text))) }

// Members yields the keys and values of a valid object, and nothing for any other value.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if !IsObject(object) {
			return
		}
		previousEnd, more := 0, true
		_, _ = rawjson.Members([]byte(maskNonFinite(object)), 0, func(_ []byte, value rawjson.Extent) {
			// The key comes from the original, since the mask may have changed it.
			key := object[previousEnd:value.Start]
			key = key[strings.IndexByte(key, '"') : strings.LastIndexByte(key, '"')+1]
			previousEnd, more = value.End, more && yield(Text(key), object[value.Start:value.End])
		})
	}
}

// Elements yields the values of a valid array, and nothing for any other value.
func Elements(array string) iter.Seq[string] {
	return func(yield func(value string) bool) {
		if !IsArray(array) {
			return
		}
		more := true
		_, _ = rawjson.Elements([]byte(maskNonFinite(array)), 0, func(value rawjson.Extent) {
			more = more && yield(array[value.Start:value.End])
		})
	}
}

// Text returns the contents of a string, "" for null, and any other value as it is.
func Text(value string) string {
	switch {
	case value == "null":
		return ""
	case len(value) < 2 || value[0] != '"':
		return value
	case strings.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	return rawjson.Unquote([]byte(value))
}

// Unwrap returns the object or array that a string holds as JSON text, and any
// other value as it is.
func Unwrap(value string) string {
	if strings.HasPrefix(value, `"{`) || strings.HasPrefix(value, `"[`) {
		if inner := strings.TrimSpace(Text(value)); isValid(inner) {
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

// Fold returns key as [AppendFolded] writes it.
func Fold(key string) string { return string(AppendFolded(nil, key)) }
