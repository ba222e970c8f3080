package trace

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/loopbench/loopbench/internal/rounds/record"
	"github.com/loopbench/loopbench/internal/rounds/round"
)

// A Scope has the IDs that a span inherits from the objects around it, unless it has its own.
type Scope struct{ trace, parent string }

// Within returns the scope of what is nested in an object with these fields.
func (sc Scope) Within(fields ...record.Field) Scope {
	for _, f := range fields {
		switch record.Fold(f.Key) {
		case "traceid":
			sc.trace = record.Text(f.Value)
		case "spanid":
			sc.parent = record.Text(f.Value)
		}
	}
	return sc
}

// A rawSpan has the members of a span object that matter, still as JSON.
type rawSpan struct {
	fields                        []record.Field
	format                        string
	trace, id, parent, name       string
	genericID                     string // under "id", a key that many objects other than spans have too
	start, end, duration, instant rawTime
	hasAttributes, hasParent      bool
	// observation is Langfuse's type of span, and metadata may hold the attributes that it came with.
	observation, metadata string
	model, cost           string // where they are members of the span itself, as in Langfuse
	attributes            attributes
}

// Add adds the object with the given fields, if it is a span, and returns the
// name of its format. Otherwise it returns "".
func (s *Set) Add(fields []record.Field, scope Scope, at round.Place) (format string, err error) {
	p := rawSpan{fields: fields, format: "flat spans"}
	for _, f := range fields {
		s.foldedKey = record.AppendFolded(s.foldedKey[:0], f.Key)
		p.take(s.foldedKey, f)
	}
	if p.start.value == "" && p.duration.value != "" { // Zipkin calls the start "timestamp".
		p.start = p.instant
	}
	timed := p.end.value != "" || p.duration.value != ""
	identified := p.id != "" || p.hasAttributes ||
		p.genericID != "" && (p.observation != "" || p.trace != "" || p.hasParent)
	if p.start.value == "" || !identified && (p.name == "" || !timed) {
		return "", nil
	}
	info := spanInfo{name: uint32(xxh3.HashString(p.name))}
	if info.kind = p.kind(); info.kind == unknown {
		info.kind, info.byName = kindByName(p.name), true
	}
	if err := s.measure(&info, &p, at); err != nil {
		return "", at.Errorf("span %s: %w", round.Quote(p.name), err)
	}
	if p.attributes.isAgent(p.name) {
		info.conversation = uint32(xxh3.HashString(cmp.Or(p.attributes.facts[agentName], p.name))) | 1
	}
	isCall := info.kind == model || info.kind == tool
	s.anyCall = s.anyCall || isCall
	if isCall && !timed {
		s.log.Warn(at, "a model or tool span never ended, so it counts as taking no time")
	}
	info.id = hashID(normalizeID(cmp.Or(p.id, p.genericID)))
	info.parent = hashID(normalizeID(cmp.Or(p.parent, scope.parent)))
	trace := s.traceOf(normalizeID(cmp.Or(p.trace, scope.trace)), at.File)
	trace.spans = append(trace.spans, info)
	return p.format, nil
}

// kind decides what the span is, going by its type and its attributes.
func (p *rawSpan) kind() kind {
	if k, ok := observationKinds[strings.ToUpper(p.observation)]; ok && !p.hasAttributes && p.id == "" {
		p.format = "Langfuse trace"
		p.attributes.facts[declaredKind] = p.observation
		if k == unknown && toolInMetadata(p.metadata) {
			return tool
		}
		return k
	}
	if p.attributes.facts[declaredKind] == "" {
		p.attributes.facts[declaredKind] = p.observation
	}
	return p.attributes.kind(p.name)
}

// measure fills in the times and tokens of info, whose kind is known.
func (s *Set) measure(info *spanInfo, p *rawSpan, at round.Place) (err error) {
	if info.start, info.end, err = s.interval(p, at); err != nil {
		return err
	}
	// Times that went through a float64, or were cut to milliseconds, can be slightly out of order.
	if backwards := time.Duration(info.start - info.end); backwards > time.Millisecond {
		if info.kind < wrapper {
			return fmt.Errorf("it ends %v before it starts", backwards)
		}
		s.log.Warn(at, "a span that is no phase ends before it starts, so it counts as taking no time")
	}
	info.end = max(info.start, info.end)
	if info.kind != model {
		return nil
	}
	facts := &p.attributes.facts
	tokens := usage{facts[promptTokens], facts[completionTokens], facts[cachedTokens], facts[writtenTokens]}
	if tokens == (usage{}) {
		tokens = langfuseUsage(p.fields)
	}
	info.model = s.modelIndex(cmp.Or(facts[modelName], p.model))
	// Tools that know no price for a model write a cost of zero, so that too is unknown.
	if cost, _ := record.ParseFloat(cmp.Or(facts[dollars], p.cost)); cost > 0 && cost < math.MaxFloat32 {
		info.dollars = float32(cost)
	}
	return tokens.store(info)
}

// take stores one member of a span object. key is folded.
func (p *rawSpan) take(key []byte, f record.Field) {
	if f.Value == "null" {
		return
	}
	switch string(key) {
	case "traceid", "contexttraceid":
		p.trace = record.Text(f.Value)
	case "spanid", "contextspanid":
		p.id = record.Text(f.Value)
	case "id":
		p.genericID = record.Text(f.Value)
	case "spancontext":
		p.format = "OpenTelemetry stdout trace"
		fallthrough
	case "context":
		if trace, id := idsIn(f.Value); id != "" {
			p.trace, p.id = trace, id
		}
	case "parentspanid", "parentid", "parentobservationid", "parentrunid", "parent", "parentspancontext":
		if p.hasParent = true; record.IsObject(f.Value) {
			_, p.parent = idsIn(f.Value)
		} else {
			p.parent = record.Text(f.Value)
		}
	case "references":
		p.parent = cmp.Or(p.parent, jaegerParent(f.Value))
	case "operationname":
		p.format = "Jaeger trace"
		fallthrough
	case "name", "spanname":
		p.name = record.Text(f.Value)
	case "timestamp":
		p.instant = rawTime{value: f.Value}
	case "attributes", "tags", "spanattributes", "attrs":
		p.hasAttributes = p.hasAttributes || string(key) != "tags"
		p.attributes.read(nil, record.Unwrap(f.Value), 0)
	case "type", "spankind", "spantype", "runtype":
		p.observation = record.Text(f.Value)
	case "model", "providedmodelname":
		p.model = scalar(f.Value, 0)
	case "totalcost", "calculatedtotalcost":
		p.cost = record.Text(f.Value)
	case "metadata":
		p.metadata = f.Value
	default:
		// A data frame has a column for each attribute.
		if rest, ok := strings.CutPrefix(string(key), "attributes"); ok {
			p.attributes.take([]byte(rest), f.Value, 0)
		} else if !p.takeTime(string(key), f.Value) {
			p.attributes.take(key, f.Value, maxAttributeDepth)
		}
	}
}

// takeTime stores a member such as startTimeUnixNano or duration_ms, and reports whether it is one.
func (p *rawSpan) takeTime(key, value string) bool {
	for _, part := range []struct {
		prefix string
		into   *rawTime
	}{{"start", &p.start}, {"end", &p.end}, {"finish", &p.end}, {"duration", &p.duration}} {
		rest, ok := strings.CutPrefix(key, part.prefix)
		if !ok {
			continue
		}
		for _, filler := range []string{"edat", "timestamp", "time", "unix"} {
			rest = strings.TrimPrefix(rest, filler)
		}
		unit := round.UnitNamed(rest)
		if unit == 0 && rest != "" || value == `""` {
			return false
		}
		if key == "starttimeunixnano" {
			p.format = "OTLP trace"
		}
		*part.into = rawTime{value, unit}
		return true
	}
	return false
}

// idsIn reads a span context or a reference.
func idsIn(object string) (trace, span string) {
	ids := Scope{}
	for key, value := range record.Members(object) {
		ids = ids.Within(record.Field{Key: key, Value: value})
	}
	return ids.trace, ids.parent
}

// jaegerParent picks the parent from a span's references. A link to an earlier
// span is written as FOLLOWS_FROM, and is not one.
func jaegerParent(references string) string {
	for reference := range record.Elements(references) {
		if !strings.Contains(reference, "FOLLOWS_FROM") {
			_, id := idsIn(reference)
			return id
		}
	}
	return ""
}
