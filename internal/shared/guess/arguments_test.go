package guess

import (
	"bytes"
	"encoding/json/v2"
	"image/png"
	"regexp"
	"strings"
	"testing"
)

func callsFor(t *testing.T, schema string) (calls string, freeText bool) {
	t.Helper()
	var parsed any
	if err := json.Unmarshal([]byte(schema), &parsed); err != nil {
		t.Fatal(err)
	}
	made, freeText := Arguments(parsed)
	text, _ := json.Marshal(made, json.Deterministic(true))
	return string(text), freeText
}

func TestArguments(t *testing.T) {
	for name, test := range map[string]struct {
		schema, want string
		freeText     bool
	}{
		"no schema": {`null`, `[{}]`, true},
		"each choice and flag once, the default first": {
			`{"properties": {"all": {"type": "boolean"}, "by": {"enum": ["day", "week"], "default": "week"}}, "required": ["by"]}`,
			`[{"all":false,"by":"week"},{"by":"week"},{"all":true,"by":"week"},{"all":false,"by":"day"}]`, false,
		},
		"examples, defaults and bounds": {
			`{"properties": {"a": {"type": "string", "examples": ["x"]}, "b": {"type": "integer", "default": 7}, "c": {"type": ["null", "number"], "minimum": 5},
			"d": {"type": "string", "minLength": 8}, "e": {"type": "string", "maxLength": 2}}, "required": ["a", "b", "c", "d", "e"]}`,
			`[{"a":"x","b":7,"c":5,"d":"sampleaa","e":"sa"}]`, true,
		},
		"paths and addresses": {
			`{"properties": {"imagePath": {"type": "string"}, "output_file": {"type": "string"}, "urls": {"type": "array", "items": {"type": "string"}}}, "required": ["imagePath", "output_file", "urls"]}`,
			`[{"imagePath":"dsh-testkit-samples/sample.png","output_file":"dsh-testkit-samples/output.txt","urls":["https://example.com/"]}]`, true,
		},
		"branches and references": {
			`{"properties": {"a": {"oneOf": [{"type": "null"}, {"const": 1}, {"$ref": "#/$defs/b"}]}}, "required": ["a"], "$defs": {"b": {"const": 2}}}`,
			`[{"a":1},{"a":2}]`, false,
		},
	} {
		if got, freeText := callsFor(t, test.schema); got != test.want || freeText != test.freeText {
			t.Errorf("%s: got %s, with free text %v", name, got, freeText)
		}
	}
}

func TestArguments_EndsOnSchemasThatDoNot(t *testing.T) {
	for _, schema := range []string{
		`{"properties": {"next": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"properties": {"next": {"$ref": "#/$defs/a"}}}}}`,
		`{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"oneOf": [{"$ref": "#/$defs/a"}]}}}`,
		`{"properties": {"a": {"anyOf": [{"type": "null"}, {"type": "null"}]}}}`,
		`{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"type": "array", "minItems": 1e9, "items": {"$ref": "#/$defs/a"}}}}`,
		`{"properties": {"a": {"enum": [` + strings.Repeat(`"x", `, 5000) + `"y"]}}}`,
	} {
		if got, _ := callsFor(t, schema); len(got) > 1<<20 {
			t.Errorf("%.60s gives %d bytes", schema, len(got))
		}
	}
}

func TestTextFor_FitsAPattern(t *testing.T) {
	for _, pattern := range []string{`^[A-Z]{3}-\d+$`, `^(red|green)\.\w{2,}$`, `^#[0-9a-f]{6}$`, `^[^/]+/.+$`} {
		if got := textFor("code", map[string]any{"pattern": pattern}); !regexp.MustCompile(pattern).MatchString(got) {
			t.Errorf("%q does not match %s", got, pattern)
		}
	}
}

func TestFiles_ThePictureIsOne(t *testing.T) {
	if _, err := png.Decode(bytes.NewReader([]byte(Files["sample.png"]))); err != nil {
		t.Error(err)
	}
}
