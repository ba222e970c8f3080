package table

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/loopbench/loopbench/internal/phases/round"
	"github.com/loopbench/loopbench/span"
)

// A role is what a column is for.
type role uint8

const (
	ignored role = iota
	phaseTime
	wallTime
	unaccountedTime
	firstTokenTime
	// phaseGroup is an object whose keys are phases.
	phaseGroup

	runName
	roundNumber
	coldMark
	corpusHash
	unitName
	// phaseName holds the phase in a table with a row for each phase of each round.
	phaseName

	modelCalls
	retries
	promptBytes
	promptChars
	promptTokens
	cachedTokens
	completionTokens
	comparedCalls
	resentBytes
	identicalRebuilds
	prefixBreaks
)

func (r role) isTime() bool { return phaseTime <= r && r <= firstTokenTime }

// A meaning is what a column's name says about it.
type meaning struct {
	role  role
	phase string
	stem  string // the name without its unit
	unit  round.Unit
	// known says that the name is one of the usual ones for a phase.
	known bool
	// doubtful says that the name may as well be a counter's, so its values decide.
	doubtful bool
	// aside says that the name is that of a setting or a statistic, such as timeout_s.
	aside bool
	// rank chooses between columns of one role: the highest in a row counts.
	rank int
}

// byWord inverts a table whose values are lists of words.
func byWord[T comparable](lists map[T]string) map[string]T {
	index := map[string]T{}
	for value, list := range lists {
		for word := range strings.FieldsSeq(list) {
			index[word] = value
		}
	}
	return index
}

func setOf(list string) map[string]bool { return byWord(map[bool]string{true: list}) }

// Names are listed in lower case, with their words run together.
var (
	phaseNames = byWord(map[string]string{
		span.Build: `build rebuild promptbuild buildprompt promptrebuild rebuildprompt assemble assembly
			promptassembly contextbuild buildcontext`,
		span.Encode: `encode encoding serialize serialise serialization serialisation marshal jsonencode
			jsonserialize encoderequest requestencode`,
		span.Count: `count counting tokenize tokenise tokenization tokenisation tokenizer counttokens`,
		span.Model: `model wait inference infer llm modelcall llmcall callmodel callllm modelwait llmwait
			waitmodel modelinference llminference`,
		span.Decode: `decode decoding deserialize deserialise deserialization unmarshal parse parsing
			jsondecode jsonparse parseresponse responseparse`,
		span.Tool:       `tool tools toolcall toolexec toolexecution executetool runtool runtools toolrun`,
		span.Glue:       `glue`,
		span.RetryWait:  `retrywait backoff`,
		round.Embedding: `embed embedding`,
	})
	// timedPhaseNames are phases when the name also has a unit or a word for time.
	timedPhaseNames = byWord(map[string]string{
		span.Count: "tokencount", span.Model: "generation generate completion modelcalls llmcalls",
		span.Tool: "toolcalls", span.Client: "client", span.Connect: "connect", span.Retry: "retry retries",
	})

	// In the lists of these roles, an earlier name outranks a later one.
	labelNames = map[role]string{
		runName: `run runid runname runno runnumber runindex session sessionid traceid conversation conversationid
			episode episodeid trial trialid task taskid`,
		roundNumber: `round roundid roundno roundnum roundnumber roundindex roundidx turn turnid turnno turnnumber turnindex
			iteration iter step stepno stepid stepnumber stepindex`,
		coldMark:   "cold iscold coldstart coldrun warmup iswarmup",
		corpusHash: "corpus corpushash corpussha corpussha256",
		unitName:   "unit units timeunit",
		phaseName:  "phase phasename stage span spanname name",

		modelCalls:  "modelcalls llmcalls",
		retries:     "retries retrycount",
		promptBytes: "promptbytes requestbytes payloadbytes bodybytes bytes",
		promptChars: "promptchars promptcharacters promptlen promptlength contextchars chars",
		promptTokens: `prompttokens inputtokens tokensin intokens tokensprompt tokensinput prompttokencount
			inputtokencount prompttoks prompttok promptevalcount contexttokens`,
		cachedTokens: "cachedtokens cachereadtokens cachedprompttokens",
		completionTokens: `completiontokens generatedtokens gentokens outputtokens tokensout outtokens tokensgenerated
			tokenscompletion tokensoutput responsetokens completiontokencount outputtokencount gentoks gentok evalcount`,
		identicalRebuilds: "identicalrebuilds",
		prefixBreaks:      "prefixbreaks",
	}
	labelRoles = byWord(labelNames)

	wallNames        = setOf("wall wallclock total e2e endtoend overall")
	timedWallNames   = setOf("round turn step loop iteration run")
	unaccountedNames = setOf("unaccounted untimed")
	firstTokenNames  = setOf("ttft firsttoken tofirsttoken")
	groupNames       = setOf("phases spans stages timers timer")

	timeWords = setOf("time times duration durations dur latency latencies elapsed took timing timings spent")
	// instantWords mark a point in time, or a number that is no time despite a unit, such as tok/s.
	instantWords = setOf("timestamp ts start started begin end ended finish finished stop at date datetime epoch unix now created id tokens tok toks bytes mb kb")
	// asideWords mark a length of time that is no part of a round.
	asideWords = setOf("timeout deadline limit budget max avg mean median p50 p90 p95 p99 cumulative cum since offset uptime per cpu ttfb")
	// counterWords mark a number that is not a time, in a name that has no unit.
	counterWords = setOf(`ids idx index i n no nr num number seq count counts calls chars characters size len length token gb
		messages msgs lines rows files items entries rounds turns steps attempt attempts errors error failures hits misses
		status code ok success pid tid port worker thread seed version v temperature top cost usd price score reward
		ratio rate pct percent fraction frac share rss mem memory allocs depth hash year month day unnamed`)
)

// words splits a name at separators and at changes of case, and lowers it.
func words(name string) []string {
	var b strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) && previous != 'µ' {
			b.WriteByte(' ')
		}
		previous = r
		switch {
		case r == '%':
			b.WriteString(" percent ")
		case r == 'µ': // Micro and mu become one.
			b.WriteRune('μ')
		case inWord(r):
			b.WriteRune(unicode.ToLower(r))
		default:
			b.WriteByte(' ')
		}
	}
	return strings.Fields(b.String())
}

// inWord includes marks, which are the vowels of many scripts.
func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// punctuated returns name in lower case and without its unit, if its words
// alone would lose some of it, as with c++_ms or I/O (ms). Otherwise it returns "".
func punctuated(name string) string {
	w := words(name)
	name = strings.ToLower(strings.ReplaceAll(name, "µ", "μ"))
	if last := len(w) - 1; last >= 0 && round.UnitNamed(w[last]) != 0 {
		if i := strings.LastIndex(name, w[last]); i >= 0 {
			name = strings.TrimRight(name[:i], " _-.,:/([")
		}
	}
	if !strings.ContainsFunc(name, func(r rune) bool { return !inWord(r) && !unicode.IsSpace(r) && !strings.ContainsRune("_-.()[]", r) }) {
		return ""
	}
	return strings.TrimSpace(name)
}

// cutUnit takes a unit off the end of a name, or else off its start.
func cutUnit(w []string) ([]string, round.Unit) {
	last := len(w) - 1
	if u := round.UnitNamed(w[last]); u != 0 {
		if last > 0 && w[last-1] == "in" {
			last--
		}
		return w[:last], u
	}
	if u := round.UnitNamed(w[0]); u > round.Second {
		return w[1:], u
	}
	// A name in one case, such as BUILDMS, has nothing to split at.
	for _, suffix := range []string{"ms", "us", "ns", "sec", "secs", "seconds"} {
		if stem, ok := strings.CutSuffix(w[last], suffix); ok && (phaseNames[stem] != "" || wallNames[stem] || timeWords[stem]) {
			return append(w[:last:last], stem), round.UnitNamed(suffix)
		}
	}
	return w, 0
}

// timerMeaning reads a column's name as people write them. A unit that is not
// zero is that of the group of phases which the column is in.
func timerMeaning(name string, unit round.Unit) meaning {
	name = round.Clip(name)
	w := words(name)
	if len(w) == 0 {
		return meaning{}
	}
	whole := strings.Join(w, "")
	if r, ok := labelRoles[whole]; ok {
		return meaning{role: r, rank: 100 - slices.Index(strings.Fields(labelNames[r]), whole)}
	}
	w, own := cutUnit(w)
	if own != 0 {
		unit = own
	}
	m := meaning{role: phaseTime, unit: unit, stem: strings.Join(w, "")}
	before := len(w)
	w = slices.DeleteFunc(w, func(word string) bool { return timeWords[word] || word == "t" || word == "phase" })
	timed := unit != 0 || len(w) < before
	if len(w) == 2 && slices.Contains(w, "total") { // tool_total, total_wall
		w = slices.DeleteFunc(w, func(word string) bool { return word == "total" })
	}
	core := strings.Join(w, "")
	switch {
	case core == "" && own == 0 && (whole == "time" || whole == "t" || whole == "totaltotal"):
		return meaning{}
	case before == 0 && punctuated(name) != "": // Symbols and a unit.
		m.phase = punctuated(name)
	case wallNames[core]:
		m.role, m.rank = wallTime, 2
	case core == "", timed && timedWallNames[core]:
		m.role, m.rank = wallTime, 1
	case unaccountedNames[core]:
		m.role = unaccountedTime
	case firstTokenNames[core], len(w) > 1 && firstTokenNames[w[len(w)-1]]:
		m.role = firstTokenTime
	case groupNames[core]:
		m.role = phaseGroup
	case phaseNames[core] != "":
		m.phase, m.known = phaseNames[core], true
		m.doubtful = !timed && (core == "count" || core == "tools" || core == "counttokens")
	case timed && timedPhaseNames[core] != "":
		m.phase, m.known = timedPhaseNames[core], true
	case slices.ContainsFunc(w, func(word string) bool { return instantWords[word] || !timed && counterWords[word] }):
		return meaning{}
	case slices.ContainsFunc(w, func(word string) bool { return asideWords[word] }):
		m.aside, m.doubtful = true, true
	default:
		m.phase, m.doubtful = cmp.Or(punctuated(name), strings.Join(w, "_")), !timed
	}
	return m
}

// PhaseNamed returns the well-known phase that name stands for, or "".
func PhaseNamed(name string) string {
	if m := timerMeaning(name, round.Second); m.known {
		return m.phase
	}
	return ""
}

// PhaseOfColumn returns the phase, well-known or not, that a column of times
// with this name is reported as, or "".
func PhaseOfColumn(name string) string { return timerMeaning(name, round.Second).phase }
