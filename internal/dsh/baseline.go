package dsh

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/org/dsh-testkit/internal/dsh/page"
)

// ControlName is the package, and the row, of the no-op bundle.
const ControlName = "dsh-testkit-control"

const theHost = "the host"

// Baseline is what the host, and then the companions, have without the plugin under test.
type Baseline struct {
	Rows map[string]ConfigRow
	// Owners maps a kind and a name, such as "tool bash", to the host or a companion.
	Owners map[string]string
	// Broken holds the children that fail, and the rows that are not active, anyway.
	Broken map[string]bool
	// The host's own modules, which a waiting process can load ahead: those of a boot with an agent, and of one without.
	ModulesInUse, ModulesAtRest []string
}

// NewBaseline returns one that knows nothing, as a control starts with.
func NewBaseline() *Baseline {
	return &Baseline{Rows: map[string]ConfigRow{}, Owners: map[string]string{}, Broken: map[string]bool{}}
}

// LearnConfig adds the rows of a config that has no plugin under test in it.
func (b *Baseline) LearnConfig(config *Config, companions []string) {
	for _, row := range config.Rows {
		if row.ID == ControlName {
			continue
		}
		b.Rows[row.Key()] = row
		b.Owners["row "+row.Key()] = theHost
		if slices.Contains(companions, row.Bundle) {
			b.Owners["row "+row.Key()] = row.Bundle
		}
	}
}

// LearnInventory adds what a host that has no plugin under test in it holds.
func (b *Baseline) LearnInventory(inventory *Inventory) {
	for _, service := range inventory.Services {
		b.Owners["service "+service.Name] = cmp.Or(b.Owners["row "+service.Row], theHost)
	}
	for _, tool := range inventory.Tools {
		b.Owners["tool "+tool.Name] = cmp.Or(tool.Origin, &Origin{Owner: theHost}).Owner
	}
	for _, route := range inventory.Routes {
		b.Owners["route "+route.Name] = route.Origin.Owner
	}
	for _, child := range inventory.FailedChildren {
		b.Broken[child.key()] = true
	}
	if len(inventory.ToolsFailures) > 0 {
		b.Broken[toolListing] = true
	}
	for _, row := range inventory.Rows {
		if !row.Disabled && !row.Active() {
			b.Broken[row.ID], b.Broken[row.Name] = true, true // a row that the launcher adds has a random id
		}
	}
}

// Inactive lists the enabled rows that are not active, but for those that never are.
func (b *Baseline) Inactive(rows []LiveRow) []string {
	var ids []string
	for _, row := range rows {
		if !row.Disabled && !row.Active() && !b.Broken[row.ID] && !b.Broken[row.Name] {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

func (f FailedRow) key() string {
	if len(f.Failures) == 0 {
		return f.Row + ":"
	}
	return f.Row + ":" + f.Failures[0].Message
}

// WriteControl writes the source of the no-op bundle, with a browser half when the page is to be checked.
func WriteControl(dir string, withClient bool) error {
	settings := map[string]any{"bundle": map[string]string{"patch": "./cordis.patch.yml"}}
	exports := map[string]string{".": "./index.js", "./package.json": "./package.json"}
	files := map[string]string{
		"index.js":         "export function apply() {}\n",
		"cordis.patch.yml": "- insert:\n    - id: " + ControlName + "\n      name: " + ControlName + "\n",
	}
	if withClient {
		settings["client"] = map[string]any{"platform": "web", "inject": []string{}, "immediately": true}
		exports["./client"], files["client.js"] = "./client.js", page.ControlClient
	}
	text, err := json.Marshal(map[string]any{"name": ControlName, "version": "1.0.0", "type": "module", "exports": exports, "dsh": settings})
	if err != nil {
		return err
	}
	files["package.json"] = string(text)
	return writeFiles(dir, files)
}
