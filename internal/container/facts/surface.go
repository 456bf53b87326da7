package facts

import "github.com/org/dsh-testkit/internal/shared/report"

// Surface is the part of the host's API that the plugin's code names, as far as this host has it.
type Surface struct {
	Offered []report.HostAPI
	Refusal Refusal
}
