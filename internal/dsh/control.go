package dsh

import (
	"encoding/json/v2"

	"github.com/org/dsh-testkit/internal/dsh/page"
)

// controlName is the package, and the row, of the bundle that does nothing.
const controlName = "dsh-testkit-control"

// WriteControl writes the source of the no-op bundle, with a browser half when the page is to be checked.
func WriteControl(dir string, withClient bool) error {
	settings := map[string]any{"bundle": map[string]string{"patch": "./cordis.patch.yml"}}
	exports := map[string]string{".": "./index.js", "./package.json": "./package.json"}
	files := map[string]string{
		"index.js":         "export function apply() {}\n",
		"cordis.patch.yml": "- insert:\n    - id: " + controlName + "\n      name: " + controlName + "\n",
	}
	if withClient {
		settings["client"] = map[string]any{"platform": "web", "inject": []string{}, "immediately": true}
		exports["./client"], files["client.js"] = "./client.js", page.ControlClient
	}
	text, err := json.Marshal(map[string]any{"name": controlName, "version": "1.0.0", "type": "module", "exports": exports, "dsh": settings})
	if err != nil {
		return err
	}
	files["package.json"] = string(text)
	return writeFiles(dir, files)
}
