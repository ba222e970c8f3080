package tokencount

import (
	"fmt"
	"strings"
)

// families maps the start of a model's name to its encoding. The first match
// wins, so a longer name stands before its prefix.
var families = []struct{ name, encoding string }{
	{"gpt-5", o200kBase},
	{"gpt-4.5", o200kBase},
	{"gpt-4.1", o200kBase},
	{"gpt-4o", o200kBase},
	{"chatgpt-4o", o200kBase},
	{"o1", o200kBase},
	{"o3", o200kBase},
	{"o4", o200kBase},
	{"codex-mini", o200kBase},
	{"gpt-oss", o200kBase}, // o200k_harmony differs only in its special tokens
	{"gpt-4", cl100kBase},
	{"gpt-3.5", cl100kBase},
	{"gpt-35", cl100kBase}, // Azure's spelling
	{"davinci-002", cl100kBase},
	{"babbage-002", cl100kBase},
	{"text-embedding-3", cl100kBase},
	{"text-embedding-ada-002", cl100kBase},
}

// ForModel returns the encoding of an OpenAI model. It knows dated names
// ("gpt-4o-2024-08-06"), fine-tuned ones ("ft:gpt-4o-mini:acme::id") and those
// with a vendor in front ("openai/gpt-5"). Any other model is an error, never a
// guess.
func ForModel(model string) (*Encoding, error) {
	encoding, ok := encodingOf(baseModel(model))
	if !ok {
		return nil, fmt.Errorf("tokencount: unknown model %q: pass an encoding to Load instead; the encodings are %s", model, encodingList)
	}
	return Load(encoding)
}

// baseModel strips a model's name of its vendor and of what fine-tuning adds.
func baseModel(model string) string {
	name := strings.ToLower(strings.TrimSpace(model))
	if _, tuned, ok := strings.Cut(name, "ft:"); ok {
		name = tuned
	} else {
		name = name[strings.LastIndexByte(name, '/')+1:]
	}
	name, _, _ = strings.Cut(name, ":")
	return name
}

func encodingOf(base string) (encoding string, ok bool) {
	for _, f := range families {
		if inFamily(base, f.name) {
			return f.encoding, true
		}
	}
	return "", false
}

// inFamily reports whether base is family, or a variant or point release of it.
func inFamily(base, family string) bool {
	rest, ok := strings.CutPrefix(base, family)
	return ok && (rest == "" || rest[0] == '-' || rest[0] == '.')
}
