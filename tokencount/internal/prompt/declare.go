package prompt

import (
	"slices"
	"strings"
)

// declareFunctions returns the TypeScript-like text that tells a model its tools.
func (d *Dialect) declareFunctions(functions []definition) string {
	var out strings.Builder
	out.WriteString("# Tools\n\n## functions\n\nnamespace functions {\n\n")
	for _, f := range functions {
		out.WriteString(comment(f.Description) + "type " + f.Name + " = (")
		root := parseValue(f.Parameters, 0)
		w := typeWriter{dialect: d, root: root, budget: maxExpansion * len(f.Parameters)}
		if len(root.get("properties").list()) > 0 || root.get("$ref") != nil {
			out.WriteString("_: " + w.typeOf(root))
		}
		out.WriteString(") => any;\n\n")
	}
	out.WriteString("} // namespace functions")
	return out.String()
}

// declareFormat returns the text that tells a model the form of its answer.
func declareFormat(format *definition) string {
	return "# Response Formats\n\n## " + format.Name + "\n\n" +
		comment(format.Description) + parseValue(format.Schema, 0).without(enforced)
}

// comment returns each line of text that is not blank as a comment.
func comment(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			out.WriteString("// " + line + "\n")
		}
	}
	return out.String()
}

// maxExpansion bounds how many times its own size a schema can grow by
// references, which could otherwise double it at every level.
const maxExpansion = 64

// A typeWriter writes the JSON schema of one function as a type.
type typeWriter struct {
	dialect *Dialect
	root    *value
	open    []*value // the references being written out
	budget  int      // bytes of schema that references may still bring in
}

func (w *typeWriter) typeOf(schema *value) string {
	if ref := schema.get("$ref"); ref != nil {
		return w.referred(w.root.resolve(ref.text()))
	}
	if constant := schema.get("const"); constant != nil {
		return constant.compact()
	}
	if values := schema.get("enum").list(); values != nil {
		return union(values, (*value).compact)
	}
	for _, key := range []string{"anyOf", "oneOf", "allOf"} {
		if choices := schema.get(key).list(); choices != nil {
			return union(choices, w.typeOf)
		}
	}
	if names := schema.get("type").list(); names != nil {
		// A name given twice would write the whole schema twice.
		seen := map[string]bool{}
		return union(names, func(name *value) string {
			if seen[name.text()] {
				return name.text()
			}
			seen[name.text()] = true
			return w.named(name.text(), schema)
		})
	}
	if schema.get("properties") != nil {
		return w.object(schema)
	}
	return w.named(schema.get("type").text(), schema)
}

func (w *typeWriter) referred(target *value) string {
	if target == nil || w.budget < len(target.raw) || len(w.open) == maxDepth || slices.Contains(w.open, target) {
		return "any"
	}
	w.budget -= len(target.raw)
	w.open = append(w.open, target)
	defer func() { w.open = w.open[:len(w.open)-1] }()
	return w.typeOf(target)
}

func union(choices []*value, write func(*value) string) string {
	written := make([]string, len(choices))
	for i, choice := range choices {
		written[i] = write(choice)
	}
	return strings.Join(written, " | ")
}

func (w *typeWriter) named(name string, schema *value) string {
	switch name {
	case "string", "boolean", "null":
		return name
	case "integer", "number":
		return "number"
	case "array":
		return w.typeOf(schema.get("items")) + "[]"
	case "object":
		return w.object(schema)
	}
	return "any"
}

func (w *typeWriter) object(schema *value) string {
	properties := schema.get("properties")
	if properties == nil || properties.keys == nil {
		return "object"
	}
	required := map[string]bool{}
	for _, name := range schema.get("required").list() {
		required[name.text()] = true
	}
	var lines strings.Builder
	fields := make([]string, len(properties.keys))
	for i, name := range properties.keys {
		property := properties.children[i]
		if !required[name] {
			name += "?"
		}
		fields[i] = name + ": " + w.typeOf(property)
		if w.dialect.titles {
			lines.WriteString(comment(property.get("title").text()))
		}
		lines.WriteString(comment(property.get("description").text()) + fields[i] + ",")
		if fallback := property.get("default"); fallback.isString() {
			lines.WriteString(" // default: " + fallback.text())
		} else if fallback != nil {
			lines.WriteString(" // default: " + fallback.compact())
		}
		lines.WriteByte('\n')
	}
	if w.dialect.oneLine && !strings.Contains(lines.String(), "// ") {
		return "{ " + strings.Join(fields, ", ") + " }"
	}
	return "{\n" + lines.String() + "}"
}
