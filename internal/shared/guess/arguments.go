// Package guess makes up arguments from a JSON Schema. The same schema always gets the same ones, so that runs repeat.
package guess

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// A tool with many choices gets no more calls than this.
const mostCalls = 32

// A schema may refer to itself.
const (
	deepest    = 6
	mostValues = 500
)

// Arguments returns the calls to make of a tool: a full one, one with only what is required, and each other choice and flag once.
// freeText says that the schema has a parameter whose values it does not list.
func Arguments(schema any) (calls []map[string]any, freeText bool) {
	root, _ := schema.(map[string]any)
	g := &generator{root: root}
	full, _ := g.value(root, nil).(map[string]any)
	freeText, choices := g.freeText, g.choices
	if full == nil {
		full = map[string]any{}
	}
	calls = append(calls, full)
	add := func(variant *generator) {
		call, isObject := variant.value(root, nil).(map[string]any)
		if isObject && len(calls) < mostCalls && !slices.ContainsFunc(calls, func(known map[string]any) bool { return reflect.DeepEqual(known, call) }) {
			calls = append(calls, call)
		}
	}
	add(&generator{root: root, onlyRequired: true})
	for _, choice := range choices[:min(len(choices), 4*mostCalls)] {
		add(&generator{root: root, chosen: choice})
	}
	return calls, freeText
}

// generator makes one value for a schema.
type generator struct {
	root         map[string]any
	onlyRequired bool
	// chosen is the one place at which it takes another option than the first.
	chosen choice

	// What it has met on the way.
	choices  []choice
	freeText bool
	made     int
}

// choice is an option at a path of property names.
type choice struct {
	path   string
	option int
}

// pick returns which of several options to take at a path, and notes the others.
func (g *generator) pick(path []string, options int) int {
	at := strings.Join(path, "\x00")
	for option := 1; option < options; option++ {
		g.choices = append(g.choices, choice{at, option})
	}
	if g.chosen.path == at && g.chosen.option < options {
		return g.chosen.option
	}
	return 0
}

func (g *generator) value(node any, path []string) any {
	schema := g.resolve(node)
	if constant, ok := schema["const"]; ok {
		return constant
	}
	if options := listedOptions(schema); len(options) > 0 {
		return options[g.pick(path, len(options))]
	}
	if g.made++; len(path) > deepest || g.made > mostValues {
		return nil
	}
	if branches := slices.Concat(list(schema["oneOf"]), list(schema["anyOf"])); len(branches) > 0 && schema["properties"] == nil {
		if useful := slices.DeleteFunc(slices.Clone(branches), func(branch any) bool { return typeOf(g.resolve(branch)) == "null" }); len(useful) > 0 {
			branches = useful
		}
		return g.value(branches[g.pick(append(slices.Clip(path), "|"), len(branches))], path)
	}
	kind := typeOf(schema)
	if kind == "object" && (len(path) == 0 || schema["properties"] != nil) {
		return g.object(schema, path)
	}
	var made any
	if kind == "array" {
		made = slices.Repeat([]any{g.value(schema["items"], append(slices.Clip(path), "[]"))}, min(max(int(number(schema, "minItems", 1)), 1), 4))
	} else {
		g.freeText, made = g.freeText || kind != "null", scalar(kind, schema, path)
	}
	if examples := list(schema["examples"]); len(examples) > 0 {
		return examples[0]
	}
	return defaultOr(schema, made)
}

func defaultOr(schema map[string]any, made any) any {
	if given := schema["default"]; given != nil && given != "" {
		return given
	}
	return made
}

// listedOptions returns an enum's values or a flag's two, the default first.
func listedOptions(schema map[string]any) []any {
	options := list(schema["enum"])
	if len(options) == 0 && typeOf(schema) == "boolean" {
		options = []any{false, true}
	}
	if usual := slices.IndexFunc(options, func(option any) bool { return reflect.DeepEqual(option, schema["default"]) }); usual > 0 {
		options[0], options[usual] = options[usual], options[0]
	}
	return options
}

func (g *generator) object(schema map[string]any, path []string) map[string]any {
	properties, _ := schema["properties"].(map[string]any)
	object := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !g.onlyRequired || slices.Contains(list(schema["required"]), any(name)) {
			object[name] = g.value(properties[name], append(slices.Clip(path), name))
		}
	}
	return object
}

// resolve follows a reference within the schema.
func (g *generator) resolve(node any) map[string]any {
	schema, _ := node.(map[string]any)
	if pointer, isLocal := strings.CutPrefix(text(schema, "$ref"), "#/"); isLocal {
		schema = g.root
		for key := range strings.SplitSeq(pointer, "/") {
			schema, _ = schema[key].(map[string]any)
		}
	}
	return schema
}

func scalar(kind string, schema map[string]any, path []string) any {
	switch kind {
	case "null":
		return nil
	case "object":
		return map[string]any{}
	case "integer", "number":
		lowest := max(number(schema, "minimum", math.Inf(-1)), number(schema, "exclusiveMinimum", math.Inf(-1))+1)
		return min(max(1, lowest), number(schema, "maximum", math.Inf(1)), number(schema, "exclusiveMaximum", math.Inf(1))-1)
	}
	return textFor(strings.Join(path, " "), schema)
}

func typeOf(schema map[string]any) string {
	for _, kind := range list(schema["type"]) {
		if name, _ := kind.(string); name != "null" {
			return name
		}
	}
	if schema["properties"] != nil {
		return "object"
	}
	return text(schema, "type")
}

func list(value any) []any {
	items, _ := value.([]any)
	return slices.Clone(items)
}

func text(schema map[string]any, key string) string {
	value, _ := schema[key].(string)
	return value
}

func number(schema map[string]any, key string, otherwise float64) float64 {
	if value, ok := schema[key].(float64); ok {
		return value
	}
	return otherwise
}
