package report

import (
	"github.com/invopop/jsonschema"

	"github.com/org/dsh-testkit/internal/shared/jsonschemas"
)

// Schema returns the JSON Schema of report.json.
func Schema() *jsonschema.Schema { return jsonschemas.Of(&Report{}, "DSH Testkit report", false) }
