package judge

import (
	"cmp"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Surface lists what the plugin names of the host's API. One host alone shows no fault: `compat` compares two.
var Surface = define("surface", func(p *Pass, seen facts.Surface) {
	if seen.Refusal != nil {
		return
	}
	offered := append([]report.HostAPI{}, seen.Offered...) // not nil, which would say that nobody looked
	slices.SortFunc(offered, func(a, b report.HostAPI) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	p.details.Inventory.HostAPI = slices.Compact(offered)
})
