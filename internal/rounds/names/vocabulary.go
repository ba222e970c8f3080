package names

import (
	"strings"

	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/span"
)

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
	labelNames = map[Role]string{
		RunName: `run runid runname runno runnumber runindex session sessionid traceid conversation conversationid
			episode episodeid trial trialid task taskid`,
		RoundNumber: `round roundid roundno roundnum roundnumber roundindex roundidx turn turnid turnno turnnumber
			turnindex iteration iter step stepno stepid stepnumber stepindex`,
		ColdFlag:   "cold iscold coldstart coldrun warmup iswarmup",
		CorpusHash: "corpus corpushash corpussha corpussha256",
		UnitName:   "unit units timeunit",
		ModelName:  "modelname modelid",
		PhaseName:  "phase phasename stage span spanname name",

		ModelCalls:  "modelcalls llmcalls",
		Retries:     "retries retrycount",
		PromptBytes: "promptbytes requestbytes payloadbytes bodybytes bytes",
		PromptChars: "promptchars promptcharacters promptlen promptlength contextchars chars",
		PromptTokens: `prompttokens inputtokens tokensin intokens tokensprompt tokensinput prompttokencount
			inputtokencount prompttoks prompttok promptevalcount contexttokens`,
		CachedTokens:     "cachedtokens cachereadtokens cachedprompttokens cachereadinputtokens cachedinputtokens",
		CacheWriteTokens: "cachewritetokens cachecreationtokens cachewriteinputtokens cachecreationinputtokens",
		CompletionTokens: `completiontokens generatedtokens gentokens outputtokens tokensout outtokens
			tokensgenerated tokenscompletion tokensoutput responsetokens completiontokencount outputtokencount
			gentoks gentok evalcount`,
		IdenticalRebuilds: "identicalrebuilds",
		PrefixBreaks:      "prefixbreaks",
	}
	labelRoles = byWord(labelNames)

	wallNames        = setOf("wall wallclock total e2e endtoend overall")
	timedWallNames   = setOf("round turn step loop iteration run")
	unaccountedNames = setOf("unaccounted untimed")
	firstTokenNames  = setOf("ttft firsttoken tofirsttoken")
	groupNames       = setOf("phases spans stages timers timer")

	timeWords = setOf("time times duration durations dur latency latencies elapsed took timing timings spent")
	// instantWords mark a point in time, or a number that is no time despite a unit, such as tok/s.
	instantWords = setOf(`timestamp ts start started begin end ended finish finished stop at date datetime epoch unix
		now created id tokens tok toks bytes mb kb`)
	// settingWords mark a length of time that is no part of a round.
	settingWords = setOf(`timeout deadline limit budget max avg mean median p50 p90 p95 p99 cumulative cum since
		offset uptime per cpu ttfb`)
	// counterWords mark a number that is not a time, in a name that has no unit.
	counterWords = setOf(`ids idx index i n no nr num number seq count counts calls chars characters size len length
		token gb messages msgs lines rows files items entries rounds turns steps attempt attempts errors error failures
		hits misses status code ok success pid tid port worker thread seed version v temperature top cost usd price
		score reward ratio rate pct percent fraction frac share rss mem memory allocs depth hash year month day
		unnamed`)
)
