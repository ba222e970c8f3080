package trace

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/rounds/record"
)

// observationKinds has Langfuse's types of observation.
var observationKinds = map[string]kind{
	"GENERATION": model, "TOOL": tool, "EMBEDDING": embedding, "SPAN": unknown,
	"AGENT": wrapper, "CHAIN": wrapper, "RETRIEVER": wrapper, "EVALUATOR": wrapper,
	"GUARDRAIL": wrapper, "EVENT": wrapper,
}

// toolInMetadata reports whether an observation of no particular type came from
// a tool span. Langfuse keeps such a span's attributes in its metadata.
func toolInMetadata(metadata string) bool {
	for key, value := range record.Members(record.Unwrap(metadata)) {
		if key == "attributes" {
			var a attributes
			a.read(nil, record.Unwrap(value), 0)
			return a.kind("") == tool
		}
	}
	return false
}

// langfuseUsage returns an observation's tokens, in whichever way Langfuse's
// API, exports and pages have given them.
func langfuseUsage(fields []record.Field) usage {
	member := func(keys ...string) string {
		for _, f := range slices.Backward(fields) {
			if f.Value != "null" && slices.Contains(keys, record.Fold(f.Key)) {
				return f.Value
			}
		}
		return ""
	}
	for _, key := range []string{"usagedetails", "providedusagedetails", "usage"} {
		if u, ok := sumUsage(record.Unwrap(member(key))); ok {
			return u
		}
	}
	prompt, completion := member("inputusage", "prompttokens"), member("outputusage", "completiontokens")
	return usage{record.Text(prompt), record.Text(completion)}
}

// sumUsage reads an object of token counts. Langfuse takes cached and reasoning
// tokens out of input and output, and lists them beside those under names such
// as input_cached_tokens. Older data leaves them in, which its total shows.
func sumUsage(object string) (u usage, ok bool) {
	var input, output, moreInput, moreOutput, cached, total float64
	text := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	for key, value := range record.Members(object) {
		name := record.Fold(key)
		if unit := record.Text(value); name == "unit" && unit != "" && !strings.EqualFold(unit, "TOKENS") {
			return usage{}, true
		}
		n, err := strconv.ParseFloat(record.Text(value), 64)
		if err != nil || strings.Contains(name, "cost") {
			continue
		}
		switch name {
		case "input", "inputtokens", "prompttokens":
			input = n
		case "output", "outputtokens", "completiontokens":
			output = n
		case "total", "totaltokens":
			total = n
		default:
			if strings.Contains(name, "input") {
				moreInput += n
			} else if strings.Contains(name, "output") {
				moreOutput += n
			}
			if strings.Contains(name, "cacheread") || strings.Contains(name, "cached") {
				cached = max(cached, n)
				u[2] = text(cached)
			} else if strings.HasSuffix(strings.TrimSuffix(name, "inputtokens"), "cachecreation") {
				u[3] = text(n)
			}
		}
	}
	if total != input+output || total == 0 {
		input, output = input+moreInput, output+moreOutput
	}
	u[0], u[1] = text(input), text(output)
	return u, input != 0 || output != 0
}
