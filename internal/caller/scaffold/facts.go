package scaffold

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// Facts are what the scenario records.
type Facts struct {
	// Ran says that they come from a run, and Passed that the run found no fault.
	Ran, Passed    bool
	Host           string
	Rows, Services []string
	Tools          []Tool
	// Data holds globs of the plugin's data in the DSH home.
	Data []string
}

// Tool is a tool with arguments to start from.
type Tool struct {
	Name      string
	Arguments any
}

// Observed takes the facts from a run. Residue outside the DSH home and changes to the host's files are faults, and stay out.
func Observed(r *report.Report) Facts {
	facts := Facts{Ran: true, Passed: r.Verdict == report.Passed, Host: cmp.Or(r.DSH.Source, r.DSH.Version), Services: r.Inventory.Services}
	facts.Rows = slices.DeleteFunc(slices.Clone(r.Inventory.Rows), func(id string) bool { return slices.Contains(r.Inventory.DisabledRows, id) })
	for _, tool := range r.Inventory.Tools {
		schema, _ := tool.Parameters.(map[string]any)
		facts.Tools = append(facts.Tools, Tool{tool.Name, sampleObject(schema, 0)})
	}
	for _, residue := range r.Residue {
		if dsh.MayBeUserData(residue.Path) {
			facts.Data = append(facts.Data, residue.Glob)
		}
	}
	slices.Sort(facts.Data)
	return facts
}

// sample returns a value that fits a JSON Schema.
func sample(value any, depth int) any {
	schema, _ := value.(map[string]any)
	for _, key := range []string{"const", "default"} {
		if given, ok := schema[key]; ok {
			return given
		}
	}
	for _, key := range []string{"examples", "enum", "oneOf", "anyOf"} {
		if list, _ := schema[key].([]any); len(list) > 0 && strings.HasSuffix(key, "Of") {
			return sample(list[0], depth+1)
		} else if len(list) > 0 {
			return list[0]
		}
	}
	kind := schema["type"]
	if kinds, _ := kind.([]any); len(kinds) > 0 {
		kind = kinds[0]
	}
	switch kind {
	case "object":
		return sampleObject(schema, depth+1)
	case "array":
		return []any{}
	case "boolean":
		return false
	case "integer", "number":
		if minimum, ok := schema["minimum"]; ok {
			return minimum
		}
		return 1
	}
	return "text"
}

// sampleObject fills the required properties or, where none is required, all of them.
func sampleObject(schema map[string]any, depth int) map[string]any {
	const deepest = 5
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	object := map[string]any{}
	for name := range maps.Keys(properties) {
		if depth < deepest && (len(required) == 0 || slices.Contains(required, any(name))) {
			object[name] = sample(properties[name], depth)
		}
	}
	return object
}

// Declared takes the facts from the patch alone. One that cannot be read has no rows; the first run will say why.
func (p *Project) Declared(host string) Facts {
	facts := Facts{Host: host}
	for _, patch := range dsh.Patches(p.manifest) {
		if text, err := textfile.Read(filepath.Join(p.dir, patch), manifest.MaxBytes); err == nil && filepath.IsLocal(patch) {
			facts.Rows = append(facts.Rows, dsh.DeclaredRows(text)...)
		}
	}
	return facts
}
