package scenario

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/org/dsh-testkit/internal/shared/suggest"
)

var generatedSchema = sync.OnceValue(Schema)

var compiledSchema = sync.OnceValue(func() *validator.Schema {
	const name = "urn:dsh-testkit:scenario"
	text, _ := json.Marshal(generatedSchema()) // generated from our own types; a mistake panics below, in every test
	document, _ := validator.UnmarshalJSON(bytes.NewReader(text))
	compiler := validator.NewCompiler()
	_ = compiler.AddResource(name, document)
	return compiler.MustCompile(name)
})

var patternMeanings = map[string]string{
	VersionPattern:     "an exact version such as 0.1.0-rc.8 or pypi:0.2.1rc2, latest, or pypi:latest",
	"^[A-Za-z0-9_-]+$": "made of letters, digits, _ and -",
	"^[A-Z]+$":         "in capitals, such as POST",
	"^/":               "a path that starts with /",
	"^[^-]":            "the name of a package script, or none",
}

var typeNames = map[string]string{
	"object": "a mapping", "array": "a list", "string": "text", "integer": "a whole number",
	"number": "a number", "boolean": "true or false", "null": "empty",
}

// CheckFlag validates a flag's value by the rules of the dotted key that it overrides.
func CheckFlag(flag, key string, value any) error {
	path := strings.Split(key, ".")
	for _, name := range slices.Backward(path[1:]) {
		value = map[string]any{name: value}
	}
	found := schemaProblems(map[string]any{"schemaVersion": 1, path[0]: value})
	if len(found) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(found)))
	return errors.New(strings.Replace(found[first], first, flag, 1))
}

func schemaProblems(document any) problems {
	found := problems{}
	if failure, ok := errors.AsType[*validator.ValidationError](compiledSchema().Validate(document)); ok {
		found.collect(failure, document)
	}
	return found
}

func (p problems) collect(failure *validator.ValidationError, document any) {
	for _, cause := range failure.Causes {
		p.collect(cause, document)
	}
	if len(failure.Causes) > 0 {
		return
	}
	key := strings.Join(failure.InstanceLocation, ".")
	if unknown, ok := failure.ErrorKind.(*kind.AdditionalProperties); ok {
		for _, name := range unknown.Properties[:min(len(unknown.Properties), 100)] {
			p[childKey(key, name)] = fmt.Sprintf("unknown key %.80q; %s", childKey(key, name), suggest.OneOf(name, keysAt(failure.InstanceLocation)))
		}
		return
	}
	subject := key
	if key == "" {
		subject = "the scenario"
	}
	value := valueAt(document, failure.InstanceLocation)
	p[key] = subject + " " + cmp.Or(explainSwitch(key, value), explain(failure.ErrorKind, value))
}

func valueAt(value any, path []string) any {
	for _, name := range path {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[name]
		case []any:
			index, _ := strconv.Atoi(name) // the validator wrote it
			value = parent[index]
		}
	}
	return value
}

func explain(failure validator.ErrorKind, value any) string {
	switch k := failure.(type) {
	case *kind.Required:
		return "needs the key " + strings.Join(k.Missing, " and the key ")
	case *kind.Type:
		if k.Got == "object" || k.Got == "array" || k.Got == "null" {
			return fmt.Sprintf("must be %s, not %s", typeNames[k.Want[0]], typeNames[k.Got])
		}
		hint := map[string]string{"string": "; put it in quotes", "array": "; put it in [ ]"}[k.Want[0]]
		return fmt.Sprintf("is %.80q, and must be %s%s", fmt.Sprint(value), typeNames[k.Want[0]], hint)
	case *kind.Enum:
		valid := make([]string, len(k.Want))
		for i, value := range k.Want {
			valid[i] = fmt.Sprint(value)
		}
		if _, isText := k.Want[0].(string); !isText { // the nearest in spelling would be no help
			return fmt.Sprintf("is %v, and must be one of %s", k.Got, strings.Join(valid, ", "))
		}
		return fmt.Sprintf("cannot be %.80q; %s", fmt.Sprint(k.Got), suggest.OneOf(fmt.Sprint(k.Got), valid))
	case *kind.Pattern:
		return fmt.Sprintf("is %.80q, and must be %s", k.Got, patternMeanings[k.Want])
	case *kind.Minimum:
		return fmt.Sprintf("is %s, and must be at least %s", k.Got.RatString(), k.Want.RatString())
	case *kind.Maximum:
		return fmt.Sprintf("is %s, and must be at most %s", k.Got.RatString(), k.Want.RatString())
	case *kind.MinLength:
		return "must not be empty"
	case *kind.MaxLength:
		return fmt.Sprintf("has %d characters, and the limit is %d", k.Got, k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("has %d entries, and the limit is %d", k.Got, k.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("has the same value as entry %d and entry %d", k.Duplicates[0]+1, k.Duplicates[1]+1)
	}
	return "breaks the schema's rule " + strings.Join(failure.KeywordPath(), ".")
}

// keysAt lists the keys that the mapping at path may have.
func keysAt(path []string) []string {
	shape := generatedSchema()
	for _, name := range path {
		if shape.Items != nil {
			shape = shape.Items
		} else {
			shape = property(shape, name)
		}
	}
	return slices.Collect(shape.Properties.KeysFromOldest())
}
