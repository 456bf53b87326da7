// Package jsonschemas turns tagged Go types into JSON Schemas.
package jsonschemas

import (
	"reflect"

	"github.com/invopop/jsonschema"
)

// Of returns the schema of value's type, with each field's `doc` tag as its description.
// With taggedRequired only fields tagged `required` are required; otherwise all without omitempty are.
func Of(value any, title string, taggedRequired bool) *jsonschema.Schema {
	reflector := jsonschema.Reflector{
		Anonymous:                  true,
		DoNotReference:             true,
		RequiredFromJSONSchemaTags: taggedRequired,
		LookupComment: func(t reflect.Type, name string) string {
			if t.Kind() != reflect.Struct {
				return ""
			}
			field, _ := t.FieldByName(name)
			return field.Tag.Get("doc")
		},
	}
	schema := reflector.Reflect(value)
	schema.Title = title
	return schema
}
