package benchfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxMessageLines = 8
	maxMessageWidth = 300
)

// A stream follows the output of one test binary after another.
type stream struct {
	*parser
	config Config // replaced on change, since benchmarks share it
	pkg    string // of the binary now running, once known
	fixed  string // the package of a -json stream

	partial     strings.Builder
	partialLine int

	running   string // a name whose numbers have not come yet
	flaw      error  // why its line was not a result, if there was more than the name
	flawLine  int
	said      []string  // the last lines that were nothing else
	failures  []Failure // of the binary now running
	skipped   []string
	listening bool // indented lines belong to the last failure
	crashed   bool
}

func (p *parser) newStream(pkg string) *stream {
	return &stream{parser: p, pkg: pkg, fixed: pkg, config: Config{"pkg": pkg}}
}

const namePattern = `Benchmark(?:[^\p{Ll}\s]\S*)?`

var (
	leadingName = regexp.MustCompile(`^` + namePattern + `(?:\s|$)`)
	// What a benchmark prints without a line feed runs into its name or its numbers.
	buriedName    = regexp.MustCompile(namePattern + `(?: *\t| +\d+ +[\d.]+ ns/op)`)
	buriedNumbers = regexp.MustCompile(`\d+(?:\s+[\d.]+ ns/op(?:\s.*)?|(?:\t *[\d.e+-]+ \S+)+)$`)

	logLine    = regexp.MustCompile(`^\s+\S+\.go:\d+: `)
	unitLine   = regexp.MustCompile(`^Unit\s+\S+\s+\S+=`)
	outcome    = regexp.MustCompile(`--- (FAIL|SKIP): (\S+)`)
	crash      = regexp.MustCompile(`(?:^|\t| {2})((?:panic: |fatal error: |signal: |SIG[A-Z]+: |\*\*\* Test killed).*)`)
	stackFrame = regexp.MustCompile(`^(?:created by )?\S+?\.(Benchmark[\pL\pN_]*)(?:[.(\s-]|$)`)
	packageEnd = regexp.MustCompile(`^(ok|FAIL)\s+(\S+)\s+(\[.*\]|\(cached\)|[\d.]+s)`)
)

func (s *stream) read(number int, line string) {
	text := strings.TrimSpace(line)
	switch {
	case text == "":
	case logLine.MatchString(line):
		s.hear(line)
	case s.readResult(number, strings.TrimLeftFunc(line, unicode.IsSpace)):
		s.survive()
		s.said, s.listening = nil, false
	case s.readConfig(text):
	case unitLine.MatchString(text):
		s.unit(number, text)
	case s.readOutcome(number, text):
	case s.readCrash(number, text):
	case s.readEnd(number, text):
	default:
		s.hear(line)
	}
}

// readResult takes a result, or either half of one.
func (s *stream) readResult(number int, line string) bool {
	rest, named := line, leadingName.MatchString(line)
	if !named && !strings.Contains(line, "--- ") {
		if at := buriedName.FindStringIndex(line); at != nil {
			rest, named = line[at[0]:], true
		}
	}
	if named {
		s.settle()
		s.said = nil
		err := s.result(number, rest, s.config)
		if err == nil {
			return true
		}
		s.running = strings.Fields(rest)[0]
		if rest = strings.TrimSpace(rest[len(s.running):]); rest == "" {
			return true
		}
		s.flaw, s.flawLine = err, number
		// This is a damaged result, unless numbers follow on a later line. To
		// look for them in this one would read "1,234 5 ns/op" from the comma on.
		if strings.Trim(rest[:max(0, strings.Index(rest, " ns/op"))], "0123456789.,'+- \t") == "" {
			return false
		}
	}
	numbers := buriedNumbers.FindString(strings.TrimSpace(rest))
	if numbers == "" {
		return false
	}
	if s.running == "" {
		if strings.Contains(numbers, " ns/op") {
			s.warn(number, "measurements without a benchmark name")
		}
		return false
	}
	if s.result(number, s.running+" "+numbers, s.config) != nil {
		return false
	}
	s.running, s.flaw = "", nil
	return true
}

// settle gives up waiting for the numbers of the running benchmark.
func (s *stream) settle() {
	if s.flaw != nil {
		s.warn(s.flawLine, clip(s.running)+": "+s.flaw.Error())
	}
	s.running, s.flaw = "", nil
}

func (s *stream) readConfig(text string) bool {
	// The first line of the header follows whatever the first benchmark printed.
	if at := strings.LastIndex(text, "goos: "); at > 0 && !strings.Contains(text[at+len("goos: "):], " ") {
		text = text[at:]
	}
	key, value, ok := strings.Cut(text, ":")
	// While a result is half printed, such a line is the benchmark's own.
	if !ok || !slices.Contains(configKeys, key) || s.flaw != nil && key == "cpu" {
		return false
	}
	if value != "" && value[0] != ' ' && value[0] != '\t' {
		return false
	}
	value = strings.Join(strings.Fields(value), " ")
	if key == "pkg" {
		if s.crashed || s.pkg != "" && s.pkg != value {
			s.finish()
		}
		s.pkg = value
	}
	s.config = maps.Clone(s.config)
	s.config[key] = value
	return true
}

func (s *stream) readOutcome(number int, text string) bool {
	m := outcome.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	switch isBenchmark := strings.HasPrefix(m[2], "Benchmark"); {
	case m[1] == "FAIL" && isBenchmark:
		s.fail(number, m[2], strings.Join(s.said, "\n"))
	case m[1] == "FAIL":
		s.fail(number, "", clip(m[2])+" failed")
	case isBenchmark:
		s.skipped = append(s.skipped, m[2])
		s.running, s.flaw, s.said, s.listening = "", nil, nil, false
	}
	return true
}

func (s *stream) readCrash(number int, text string) bool {
	if s.crashed {
		// A benchmark's first iteration runs before its name is printed, so
		// only the stack can say which one it was.
		last := &s.failures[len(s.failures)-1]
		if m := stackFrame.FindStringSubmatch(text); m != nil && last.Name == "" {
			last.Name = m[1]
		}
		return false
	}
	m := crash.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	// The name stays open, in case the benchmark only printed these words.
	s.failures = append(s.failures, Failure{ID{Name: s.running}, clip(m[1]), number})
	s.crashed, s.listening, s.flaw = true, false, nil
	return true
}

func (s *stream) readEnd(number int, text string) bool {
	m := packageEnd.FindStringSubmatch(text)
	if text == "PASS" || m != nil && m[1] == "ok" {
		s.survive()
	}
	if m == nil {
		return text == "PASS" || text == "FAIL"
	}
	if m[1] == "FAIL" && len(s.failures) == 0 {
		if strings.HasPrefix(m[3], "[") {
			s.said = append(s.said, clip(strings.Trim(m[3], "[]")))
		}
		s.fail(number, s.running, strings.Join(s.said, "\n"))
	}
	s.pkg = cmp.Or(s.pkg, m[2])
	s.finish()
	return true
}

// survive takes back a crash: the binary went on, so it had only printed the words.
func (s *stream) survive() {
	if s.crashed {
		s.failures, s.crashed = s.failures[:len(s.failures)-1], false
	}
}

func (s *stream) fail(number int, name, message string) {
	s.survive()
	s.failures = append(s.failures, Failure{ID{Name: name}, message, number})
	s.running, s.flaw, s.said, s.listening = "", nil, nil, true
}

// hear keeps a line that may explain a failure. Under -v it comes before the
// "--- FAIL" line, and otherwise after it, indented.
func (s *stream) hear(line string) {
	text := clip(strings.TrimSpace(line))
	if s.listening = s.listening && (line[0] == ' ' || line[0] == '\t'); s.listening {
		if last := &s.failures[len(s.failures)-1]; strings.Count(last.Message, "\n") < maxMessageLines-1 {
			last.Message = strings.TrimPrefix(last.Message+"\n"+text, "\n")
		}
		return
	}
	s.said = append(s.said[max(0, len(s.said)-maxMessageLines+1):], text)
}

// finish ends one binary's output. Its first failure can precede its "pkg:"
// line, so packages are filled in only now.
func (s *stream) finish() {
	s.settle()
	for _, failure := range s.failures {
		failure.Package = s.pkg
		s.file.Failures = append(s.file.Failures, failure)
	}
	for _, name := range s.skipped {
		s.file.Skipped = append(s.file.Skipped, ID{s.pkg, name})
	}
	s.pkg, s.failures, s.skipped, s.said, s.listening, s.crashed = s.fixed, nil, nil, nil, false, false
}

func clip(s string) string {
	if len(s) <= maxMessageWidth {
		return s
	}
	return strings.ToValidUTF8(s[:maxMessageWidth], "") + "…"
}
