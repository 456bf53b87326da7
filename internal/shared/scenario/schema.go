package scenario

import (
	"encoding/json"

	"github.com/invopop/jsonschema"

	"github.com/org/dsh-testkit/internal/shared/jsonschemas"
)

// VersionPattern matches what may name a host: an exact version or "latest".
const VersionPattern = `^(latest|\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?)$`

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
	one := &jsonschema.Schema{Type: "string", Pattern: VersionPattern}
	return &jsonschema.Schema{
		If:   &jsonschema.Schema{Type: "array"},
		Then: &jsonschema.Schema{Items: one, UniqueItems: true},
		Else: one,
	}
}

// UnmarshalJSON reads both forms.
func (v *Versions) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]string)(v))
	}
	*v = Versions{""}
	return json.Unmarshal(data, &(*v)[0])
}

// Value is any JSON value, and tells null apart from absent.
type Value struct {
	Set  bool
	Data any
}

// JSONSchema accepts everything.
func (Value) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{} }

// MarshalJSON writes the bare value.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.Data) }

// UnmarshalJSON reads the bare value.
func (v *Value) UnmarshalJSON(data []byte) error {
	v.Set = true
	return json.Unmarshal(data, &v.Data)
}
