package scenario

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/invopop/jsonschema"

	"github.com/org/dsh-testkit/internal/shared/jsonschemas"
)

// VersionPattern matches what may name a host: an exact version or "latest", of npm or after "pypi:" of the wheel.
const VersionPattern = `^(latest|\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?|pypi:(latest|\d+\.\d+\.\d+[0-9a-z.]*))$`

// Schema returns the JSON Schema of a scenario file.
func Schema() *jsonschema.Schema { return jsonschemas.Of(&Scenario{}, "DSH Testkit scenario", true) }

// JSONSchema describes a mode.
func (Mode) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Enum: []any{Required, Preferred, Off}, Default: Preferred}
}

// Versions is one host version or a list of them.
type Versions []string

// JSONSchema describes both forms.
func (Versions) JSONSchema() *jsonschema.Schema {
	return oneOrList(&jsonschema.Schema{Type: "string", Pattern: VersionPattern})
}

// UnmarshalJSONFrom reads both forms.
func (v *Versions) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return readOneOrList(decoder, (*[]string)(v))
}

// DefaultNode is the major version of Node that a plugin gets unless it asks for another.
const DefaultNode = 26

// NodeMajors are the versions of Node that a scenario can name, the newest first.
var NodeMajors = []int{DefaultNode, 24, 22}

// Nodes is one major version of Node or a list of them.
type Nodes []int

// JSONSchema describes both forms.
func (Nodes) JSONSchema() *jsonschema.Schema {
	one := &jsonschema.Schema{Type: "integer"}
	for _, major := range NodeMajors {
		one.Enum = append(one.Enum, major)
	}
	return oneOrList(one)
}

// UnmarshalJSONFrom reads both forms.
func (n *Nodes) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return readOneOrList(decoder, (*[]int)(n))
}

func oneOrList(one *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{If: &jsonschema.Schema{Type: "array"}, Then: &jsonschema.Schema{Items: one, UniqueItems: true}, Else: one}
}

func readOneOrList[T any](decoder *jsontext.Decoder, list *[]T) error {
	if decoder.PeekKind() == '[' {
		return json.UnmarshalDecode(decoder, list)
	}
	*list = make([]T, 1)
	return json.UnmarshalDecode(decoder, &(*list)[0])
}

// Value is any JSON value, and tells null apart from absent.
type Value struct {
	Set  bool
	Data any
}

// JSONSchema accepts everything.
func (Value) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{} }

// MarshalJSONTo writes the bare value.
func (v Value) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, v.Data)
}

// UnmarshalJSONFrom reads the bare value.
func (v *Value) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	v.Set = true
	return json.UnmarshalDecode(decoder, &v.Data)
}
