package loop

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/corpus"
)

const (
	previewLength = 2000
	payloadRounds = 12
)

// ParsePayload reads a number of characters, such as 5000, 100k or 1.5m.
func ParsePayload(text string) (int, error) {
	number, unit := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "b"), 1.0
	if thousands, ok := strings.CutSuffix(number, "k"); ok {
		number, unit = thousands, 1e3
	} else if millions, ok := strings.CutSuffix(number, "m"); ok {
		number, unit = millions, 1e6
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if n = math.Round(n * unit); err != nil || !(n >= 1 && n <= maxHistory) {
		return 0, fmt.Errorf("%q is not a number of characters from 1 to 50m, such as 100k", text)
	}
	return int(n), nil
}

// FromPayload returns the script of an agent that lists files. It starts with two
// short messages. Each round adds a listing with size characters of previews,
// 2,000 for each file. Zero rounds means 12.
func FromPayload(size, rounds int) (*Script, error) {
	rounds = cmp.Or(rounds, payloadRounds)
	if size > maxHistory/rounds {
		return nil, fmt.Errorf("%w or a smaller payload", errTooLarge)
	}
	type file struct {
		Path    string `json:"path"`
		Preview string `json:"preview"`
	}
	s := &Script{Name: fmt.Sprintf("file listings of %d characters", size), History: []chat.Message{
		{Role: "system", Content: new("You are a coding agent.")},
		{Role: "user", Content: new("Say what each listing adds to the last.")},
	}}
	text, hash := previewText(size*rounds), sha256.New()
	for round := range rounds {
		var files []file
		for left := size; left > 0; left -= previewLength {
			n := min(left, previewLength)
			files = append(files, file{fmt.Sprintf("src/part%d/file%d.go", round+1, len(files)+1), text[:n]})
			text = text[n:]
		}
		listing, _ := json.Marshal(files) // Strings always marshal.
		hash.Write(listing)
		// The role is the user's, as a provider refuses a tool's result without its call.
		s.History = append(s.History, chat.Message{Role: "user", Content: new(string(listing))})
		s.Ends = append(s.Ends, len(s.History))
	}
	s.Hash = fmt.Sprintf("%x", hash.Sum(nil)[:8])
	return s, nil
}

// previewText returns at least n ASCII characters of the generated corpus's tool
// results. Repeating one character would make counting and encoding
// unrealistically fast.
func previewText(n int) string {
	for messages := 16 + n/500; ; messages *= 2 {
		text := make([]byte, 0, n)
		for _, m := range corpus.Generated().History(messages) {
			if m.Role != "tool" {
				continue
			}
			for _, b := range []byte(m.Text()) {
				if b < utf8.RuneSelf {
					text = append(text, b)
				}
			}
			if len(text) >= n {
				return string(text)
			}
		}
	}
}
