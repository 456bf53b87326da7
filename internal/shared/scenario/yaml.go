package scenario

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/invopop/jsonschema"
	"go.yaml.in/yaml/v4"
)

// Limits on a document once its aliases are expanded.
const (
	maxDepth         = 64
	maxExpandedBytes = 4 * MaxBytes
)

var (
	// The library reads numbers as YAML 1.1 does, where 010 is 8 and 2024_01 is no text.
	leadingZeros = regexp.MustCompile(`^([-+]?)0+(\d+)$`)
	onlyInYAML11 = regexp.MustCompile(`_|^[-+]?0[bB]`)
	// It also refuses this directive, and JSON's way to escape an emoji.
	versionDirective = regexp.MustCompile(`(?m)^%YAML 1\.2\b`)
	jsonEscape       = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)
)

// No-break spaces come with text from a web page, and the full-width forms with a Chinese keyboard.
var lookAlikeSyntax = regexp.MustCompile(`(?m)^[ -]*(?:\w+:?)?([\x{a0}\x{3000}\x{ff1a}])`)

// readYAML turns the text into JSON values and records their lines.
func (f *File) readYAML(text []byte) (any, error) {
	for number, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) {
			return nil, f.errorAt(number+1, "this line is not UTF-8; save the file as UTF-8")
		}
	}
	decoder := yaml.NewDecoder(bytes.NewReader(forLibrary(text)))
	var document, next yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, f.errorAt(1, "the file is empty; the smallest scenario is `schemaVersion: 1`")
	} else if err != nil {
		return nil, f.syntaxError(err)
	}
	if err := decoder.Decode(&next); err == nil && next.Content[0].ShortTag() != "!!null" {
		return nil, f.errorAt(next.Line, "a second YAML document starts here; a scenario is one document")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, f.syntaxError(err)
	}
	reader := nodeReader{file: f}
	return reader.value(document.Content[0], "", generatedSchema(), 0)
}

// forLibrary respells what is valid YAML 1.2 and not 1.1, and keeps every line where it is.
func forLibrary(text []byte) []byte {
	if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return versionDirective.ReplaceAll(text, []byte("%YAML 1.1"))
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		_ = json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) // the \u of a single escape fails, and stays
		if len(character) == utf8.UTFMax {
			return []byte(character)
		}
		return escape
	})
}

func (f *File) syntaxError(err error) error {
	line, cause := 1, err.Error()
	if failure, ok := errors.AsType[*yaml.LoadError](err); ok {
		line, cause = failure.Mark.Line, failure.Message
		if start := failure.ContextMark.Line; start > 0 && start < line {
			cause += fmt.Sprintf(" %s that starts on line %d", failure.ContextMsg, start)
		}
	}
	if strings.Contains(cause, "cannot start any token") || strings.Contains(cause, "expected alphabetic") {
		cause += " (indent with spaces, and quote a value that starts with @, ` or *)"
	}
	return f.errorAt(line, "not valid YAML: %s", cause)
}

// lookAlike names the first character that stands where YAML wants a space or a colon, and only looks like one.
func (f *File) lookAlike(text []byte) error {
	match := lookAlikeSyntax.FindSubmatchIndex(text)
	if match == nil {
		return nil
	}
	character, _ := utf8.DecodeRune(text[match[2]:])
	return f.errorAt(1+bytes.Count(text[:match[2]], []byte("\n")), "this line has %U, which only looks like a space or a colon; type the plain one", character)
}

type nodeReader struct {
	file  *File
	bytes int
}

// value converts one node. shape is its schema, or nil inside free-form data.
func (r *nodeReader) value(node *yaml.Node, key string, shape *jsonschema.Schema, depth int) (any, error) {
	const costOfANode = 16
	r.bytes += costOfANode + len(node.Value)
	switch {
	case depth > maxDepth:
		return nil, r.file.errorAt(node.Line, "values are nested more than %d deep", maxDepth)
	case r.bytes > maxExpandedBytes:
		return nil, r.file.errorAt(node.Line, "the scenario expands to more than %d MiB; use fewer aliases", maxExpandedBytes>>20)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.value(node.Alias, key, shape, depth+1)
	case yaml.MappingNode:
		return r.mapping(node, key, shape, depth)
	case yaml.SequenceNode:
		return r.sequence(node, key, shape, depth)
	default:
		return r.scalar(node)
	}
}

func (r *nodeReader) sequence(node *yaml.Node, key string, shape *jsonschema.Schema, depth int) (any, error) {
	if shape != nil {
		shape = shape.Items
	}
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		if items[i], err = r.value(child, r.note(key, strconv.Itoa(i), child), shape, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (r *nodeReader) mapping(node *yaml.Node, key string, shape *jsonschema.Schema, depth int) (any, error) {
	object, seenAt := map[string]any{}, map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		name, child := node.Content[i], node.Content[i+1]
		if name.ShortTag() == "!!merge" {
			if err := r.merge(object, child, key, shape, depth); err != nil {
				return nil, err
			}
			continue
		}
		if name.Kind != yaml.ScalarNode {
			return nil, r.file.errorAt(name.Line, "a key must be plain text; put a value such as {{name}} in quotes")
		}
		if first, repeated := seenAt[name.Value]; repeated {
			return nil, r.file.errorAt(name.Line, "the key %.80q is already set on line %d", name.Value, first)
		}
		seenAt[name.Value] = name.Line
		r.bytes += len(name.Value)
		field := property(shape, name.Value)
		value, err := r.value(child, r.note(key, name.Value, name), field, depth+1)
		if err != nil {
			return nil, err
		}
		// A section whose lines are all commented out is null, and means the default.
		if isSection := field != nil && (field.Type == "object" || field.Type == "array"); value != nil || !isSection {
			object[name.Value] = value
		}
	}
	return object, nil
}

func (r *nodeReader) merge(into map[string]any, node *yaml.Node, key string, shape *jsonschema.Schema, depth int) error {
	value, err := r.value(node, key, shape, depth+1)
	if err != nil {
		return err
	}
	merged, ok := value.(map[string]any)
	if !ok {
		return r.file.errorAt(node.Line, "<< takes one mapping")
	}
	maps.Copy(merged, into)
	maps.Copy(into, merged)
	return nil
}

func (r *nodeReader) scalar(node *yaml.Node) (any, error) {
	switch node.ShortTag() {
	case "!!str", "!!timestamp":
		return node.Value, nil
	case "!!int", "!!float":
		if onlyInYAML11.MatchString(node.Value) {
			return node.Value, nil
		}
		node.Value = leadingZeros.ReplaceAllString(node.Value, "$1$2")
		fallthrough
	case "!!null", "!!bool":
		var value any
		if err := node.Decode(&value); err != nil {
			return nil, r.file.errorAt(node.Line, "%.80q is not a valid %s", node.Value, node.ShortTag())
		}
		if number, ok := value.(float64); ok && (math.IsNaN(number) || math.IsInf(number, 0)) {
			return nil, r.file.errorAt(node.Line, "%s has no JSON form", node.Value)
		}
		return value, nil
	}
	return nil, r.file.errorAt(node.Line, "the tag %.80s is not supported; a scenario holds plain values", node.Tag)
}

// note records a child's line and returns its dotted key.
func (r *nodeReader) note(parent, name string, node *yaml.Node) string {
	key := childKey(parent, name)
	r.bytes += len(key) / 8 // long keys repeat in every descendant's
	r.file.Lines[key] = node.Line
	return key
}

func childKey(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

func property(shape *jsonschema.Schema, name string) *jsonschema.Schema {
	if shape == nil || shape.Properties == nil {
		return nil
	}
	return shape.Properties.Value(name)
}
