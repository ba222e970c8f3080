package benchfile

import (
	"bytes"
	"encoding/json"
	"iter"
	"regexp"
	"strings"
	"sync"
)

// Parse reads UTF-8 text. Warnings refer to it by name.
func Parse(name string, text []byte) *File {
	file := &File{Name: name, byID: map[ID]*Benchmark{}, config: map[string][]string{}}
	p := &parser{file: file, byPkg: map[string]*stream{}, seen: map[[2]string]bool{}}
	plain := p.stream("")
	for number, line := range lines(string(eventPerLine(text))) {
		line = stripDecoration(line)
		if !strings.HasPrefix(strings.TrimLeft(line, " \t"), "{") || !strings.Contains(line, `"Action"`) {
			plain.read(number, line)
			continue
		}
		var event struct{ Action, Package, ImportPath, Output string }
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			p.warn(number, "damaged -json event: "+err.Error())
			continue
		}
		if event.Action == "build-output" {
			event.Package, _, _ = strings.Cut(event.ImportPath, " ")
		}
		// Packages run in parallel, so their events interleave.
		p.stream(event.Package).write(number, event.Output)
	}
	for _, s := range p.streams {
		if s.partial.Len() > 0 {
			s.write(s.partialLine, "\n")
		}
		s.finish()
	}
	return p.finish()
}

// eventPerLine undoes what jq does to -json output: events that are indented or
// gathered in an array. Warnings then count events, not lines. Any other text is
// returned as it is.
func eventPerLine(text []byte) []byte {
	if !reshapedJSON().Match(text[:min(len(text), maxPrefix)]) {
		return text
	}
	var out bytes.Buffer
	decoder := json.NewDecoder(bytes.NewReader(text))
	if bytes.TrimSpace(text)[0] == '[' {
		_, _ = decoder.Token() // The bracket just seen.
	}
	for decoder.More() {
		var event json.RawMessage
		if decoder.Decode(&event) != nil || json.Compact(&out, event) != nil {
			return text
		}
		out.WriteByte('\n')
	}
	// If other text follows, this was JSON that a program printed before plain results.
	if rest := bytes.TrimSpace(text[decoder.InputOffset():]); len(rest) > 0 && string(rest) != "]" {
		return text
	}
	return out.Bytes()
}

// write takes the text of one -json event, which may end in mid-line.
func (s *stream) write(number int, output string) {
	for piece := range strings.Lines(output) {
		if s.partial.Len() == 0 {
			s.partialLine = number
		}
		s.partial.WriteString(piece)
		if strings.HasSuffix(piece, "\n") {
			s.read(s.partialLine, stripDecoration(strings.TrimRight(s.partial.String(), "\r\n")))
			s.partial.Reset()
		}
	}
}

// lines yields text's lines with their numbers. A line ends at LF, CRLF or CR.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			for part := range strings.SplitSeq(strings.TrimRight(line, "\r\n"), "\r") {
				if number++; !yield(number, part) {
					return
				}
			}
		}
	}
}

// maxPrefix is how many bytes at the start of a line or file are searched for a prefix.
const maxPrefix = 400

var (
	reshapedJSON = lazyRegexp(`^\s*(?:\[\s*\{|\{\r?\n)`)

	terminalCode = lazyRegexp(`\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|_[^\x07]*\x07)`)

	// logPrefix matches what log collectors put before each line.
	logPrefix = lazyRegexp(`^(?:` + strings.Join([]string{
		`(?:[^\t]+\t[^\t]+\t)?\d{4}-\d\d-\d\dT[\d:.]+Z(?: \d\d[OE]\+?)?`, // GitHub, "gh run view --log", GitLab
		`\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?\]?`,
		`[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d`, // ts
		`#\d+ \d+\.\d+`,                        // docker build
		`[\w.-]+ +\|`,                          // docker compose
		`>`,                                    // a quotation
	}, "|") + `)(?:[ \t]|$)`)

	// Concatenated files have byte order marks inside, and text copied from a web
	// page has no-break spaces.
	invisible = strings.NewReplacer("\ufeff", "", "\u200b", "", "\x00", "", "\x1a", "", "\u00a0", " ", "\u202f", " ")
)

// stripDecoration removes what terminals, editors and log collectors have added
// to a line, and returns it as the program printed it.
func stripDecoration(line string) string {
	if line = StripMarkers(line); strings.Contains(line, "\x1b") {
		line = terminalCode().ReplaceAllString(line, "")
	}
	line = invisible.Replace(line)
	// A line that starts like a result has no prefix, unless that is the name of a
	// CI job, which "gh run view" follows with a time in UTC.
	if !strings.HasPrefix(line, "Benchmark") || strings.Contains(line, "Z ") {
		line = line[len(logPrefix().FindString(line[:min(len(line), maxPrefix)])):]
	}
	return line
}

// lazyRegexp compiles an expression on first use. Our benchmarks link this package,
// and compiled expressions on their heap would make them collect garbage more often.
func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
