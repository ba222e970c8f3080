package benchfile

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/loopbench/loopbench/internal/view"
)

const (
	maxMessageLines = 8
	maxMessageWidth = 300
)

// A stream parses the output of test binaries that ran one after another. Plain
// text is one stream, and -json output has a stream for each package.
type stream struct {
	*parser
	config  Config
	jsonPkg string // the package of a -json stream

	// The -json output since the last line feed, and the input line where it began.
	partial     strings.Builder
	partialLine int

	// The rest describes the binary that is now running.
	pkg       string // "" until it is known
	pending   pendingResult
	recent    []string // the latest lines of other output, which may explain a failure
	failures  []Failure
	skipped   []string
	inFailure bool // indented lines belong to the last failure
	crashed   bool // the last failure is a crash, unless retractCrash finds otherwise
}

// A pendingResult is a benchmark whose name has been printed, but not its numbers.
// Go prints the name first, so a benchmark's own output can come between the two.
type pendingResult struct {
	name string
	err  error // why the name's line was not a result, if it held more than the name
	line int   // where err was found
}

const namePattern = `Benchmark(?:[^\p{Ll}\s]\S*)?`

var (
	leadingName = lazyRegexp(`^` + namePattern + `(?:\s|$)`)
	// Output without a final line feed ends up on the same line as a name or numbers.
	embeddedName    = lazyRegexp(namePattern + `(?: *\t| +\d+ +[\d.]+ ns/op)`)
	embeddedNumbers = lazyRegexp(`\d+(?:\s+[\d.]+ ns/op(?:\s.*)?|(?:\t *[\d.e+-]+ \S+)+)$`)

	logLine  = lazyRegexp(`^\s+\S+\.go:\d+: `)
	unitLine = lazyRegexp(`^Unit\s+\S+\s+\S+=`)
	outcome  = lazyRegexp(`--- (FAIL|SKIP): (\S+)`)
	crash    = lazyRegexp(
		`(?:^|\t| {2})((?:panic: |fatal error: |signal: |SIG[A-Z]+: |\*\*\* Test killed).*)`)
	stackFrame = lazyRegexp(`^(?:created by )?\S+?\.(Benchmark[\pL\pN_]*)(?:[.(\s-]|$)`)
	packageEnd = lazyRegexp(`^(ok|FAIL)\s+(\S+)\s+(\[.*\]|\(cached\)|[\d.]+s)`)
)

// read parses one line. Each of the read methods below reports whether it has
// consumed the line.
func (s *stream) read(number int, line string) {
	text := strings.TrimSpace(line)
	switch {
	case text == "":
	case logLine().MatchString(line):
		s.keepOutput(line)
	case s.readResult(number, strings.TrimLeftFunc(line, unicode.IsSpace)):
		s.retractCrash()
		s.recent, s.inFailure = nil, false
	case s.readConfig(text):
	case unitLine().MatchString(text):
		s.unit(number, text)
	case s.readOutcome(number, text):
	case s.readCrash(number, text):
	case s.readEnd(number, text):
	default:
		s.keepOutput(line)
	}
}

// readResult reads a whole result, or its name alone, or its numbers alone.
func (s *stream) readResult(number int, line string) bool {
	rest, named := line, leadingName().MatchString(line)
	if !named && !strings.Contains(line, "--- ") {
		if at := embeddedName().FindStringIndex(line); at != nil {
			rest, named = line[at[0]:], true
		}
	}
	if named {
		s.dropPending()
		s.recent = nil
		err := s.result(number, rest, s.config)
		if err == nil {
			return true
		}
		s.pending.name = strings.Fields(rest)[0]
		if rest = strings.TrimSpace(rest[len(s.pending.name):]); rest == "" {
			return true
		}
		s.pending.err, s.pending.line = err, number
		// If only number-like text precedes "ns/op", this is a damaged result, unless
		// numbers follow on a later line. Searching this line for numbers would
		// misread "1,234 5 ns/op" as 234 iterations.
		if strings.Trim(rest[:max(0, strings.Index(rest, " ns/op"))], "0123456789.,'+- \t") == "" {
			return false
		}
	}
	numbers := embeddedNumbers().FindString(strings.TrimSpace(rest))
	if numbers == "" {
		return false
	}
	if s.pending.name == "" {
		if strings.Contains(numbers, " ns/op") {
			s.warn(number, "measurements without a benchmark name")
		}
		return false
	}
	if s.result(number, s.pending.name+" "+numbers, s.config) != nil {
		return false
	}
	s.pending = pendingResult{}
	return true
}

// dropPending stops waiting for the numbers of the pending result, and warns if
// its line was damaged.
func (s *stream) dropPending() {
	if s.pending.err != nil {
		s.warn(s.pending.line, clip(s.pending.name)+": "+s.pending.err.Error())
	}
	s.pending = pendingResult{}
}

func (s *stream) readConfig(text string) bool {
	// Go prints the header after the first benchmark's first iteration, so its first
	// line may follow that benchmark's output.
	if at := strings.LastIndex(text, "goos: "); at > 0 && !strings.Contains(text[at+len("goos: "):], " ") {
		text = text[at:]
	}
	key, value, ok := strings.Cut(text, ":")
	// A "cpu:" line in the middle of a result was printed by the benchmark.
	if !ok || !slices.Contains(configKeys[:], key) || s.pending.err != nil && key == "cpu" {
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
	s.config[key] = value
	return true
}

func (s *stream) readOutcome(number int, text string) bool {
	m := outcome().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	switch isBenchmark := strings.HasPrefix(m[2], "Benchmark"); {
	case m[1] == "FAIL" && isBenchmark:
		s.fail(number, m[2], strings.Join(s.recent, "\n"))
	case m[1] == "FAIL":
		s.fail(number, "", clip(m[2])+" failed")
	case isBenchmark:
		s.skipped = append(s.skipped, m[2])
		s.pending, s.recent, s.inFailure = pendingResult{}, nil, false
	}
	return true
}

func (s *stream) readCrash(number int, text string) bool {
	if s.crashed {
		// A benchmark's first iteration runs before its name is printed, so
		// only the stack can say which one it was.
		last := &s.failures[len(s.failures)-1]
		if m := stackFrame().FindStringSubmatch(text); m != nil && last.Name == "" {
			last.Name = m[1]
		}
		return false
	}
	m := crash().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	// The name stays pending, in case the benchmark merely printed such a line.
	s.failures = append(s.failures, Failure{ID{Name: s.pending.name}, clip(m[1]), number})
	s.crashed, s.inFailure, s.pending.err = true, false, nil
	return true
}

func (s *stream) readEnd(number int, text string) bool {
	m := packageEnd().FindStringSubmatch(text)
	if text == "PASS" || m != nil && m[1] == "ok" {
		s.retractCrash()
	}
	if m == nil {
		return text == "PASS" || text == "FAIL"
	}
	if m[1] == "FAIL" && len(s.failures) == 0 {
		if strings.HasPrefix(m[3], "[") {
			s.recent = append(s.recent, clip(strings.Trim(m[3], "[]")))
		}
		s.fail(number, s.pending.name, strings.Join(s.recent, "\n"))
	}
	s.pkg = cmp.Or(s.pkg, m[2])
	s.finish()
	return true
}

// retractCrash is called when the binary is seen to be still running. A line that
// looked like a crash was then ordinary output.
func (s *stream) retractCrash() {
	if s.crashed {
		s.failures, s.crashed = s.failures[:len(s.failures)-1], false
	}
}

func (s *stream) fail(number int, name, message string) {
	s.retractCrash()
	s.failures = append(s.failures, Failure{ID{Name: name}, message, number})
	s.pending, s.recent, s.inFailure = pendingResult{}, nil, true
}

// keepOutput keeps a line that may explain a failure. Under -v such a line comes
// before the "--- FAIL" line, and otherwise after it, indented.
func (s *stream) keepOutput(line string) {
	text := clip(strings.TrimSpace(line))
	if s.inFailure = s.inFailure && (line[0] == ' ' || line[0] == '\t'); s.inFailure {
		if last := &s.failures[len(s.failures)-1]; strings.Count(last.Message, "\n") < maxMessageLines-1 {
			last.Message = strings.TrimPrefix(last.Message+"\n"+text, "\n")
		}
		return
	}
	s.recent = append(s.recent[max(0, len(s.recent)-maxMessageLines+1):], text)
}

// finish ends one binary's output. Its first failure can precede its "pkg:"
// line, so packages are filled in only now.
func (s *stream) finish() {
	s.dropPending()
	for _, failure := range s.failures {
		failure.Package = s.pkg
		s.file.Failures = append(s.file.Failures, failure)
	}
	for _, name := range s.skipped {
		s.file.Skipped = append(s.file.Skipped, ID{s.pkg, name})
	}
	s.pkg, s.failures, s.skipped, s.recent, s.inFailure, s.crashed = s.jsonPkg, nil, nil, nil, false, false
}

func clip(s string) string { return view.Clip(s, maxMessageWidth) }
