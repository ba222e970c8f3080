package rawjson

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// Unquote returns the string in a JSON value, or "" if it holds anything else.
func Unquote(raw []byte) string {
	if len(raw) < len(`""`) || raw[0] != '"' {
		return ""
	}
	if bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return string(raw[1 : len(raw)-1])
	}
	var s string
	_ = json.Unmarshal(raw, &s) // An invalid string gives "".
	return s
}

// Quote returns s as a JSON string.
func Quote(s string) []byte {
	quoted, _ := json.Marshal(s) // A string always marshals.
	return quoted
}

// ArrayOf returns the JSON array that holds values, which are JSON texts.
func ArrayOf(values []string) string { return "[" + strings.Join(values, ",") + "]" }

// Compact returns a valid JSON value without its white space.
func Compact(raw []byte) string {
	var b bytes.Buffer
	_ = json.Compact(&b, raw) // The value is valid.
	return b.String()
}

// IsSet reports whether a member is present and not null.
func IsSet(value []byte) bool { return len(value) > 0 && string(value) != "null" }
