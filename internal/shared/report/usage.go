package report

import (
	"fmt"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/words"
)

// Functions is the key in a report's usage for the plugin's functions that the host loaded.
const Functions = "functions"

// Usage says how much of one kind of thing was used.
type Usage struct {
	Registered int      `json:"registered" doc:"How many the plugin has."`
	Used       int      `json:"used" doc:"How many of those were used."`
	Unused     []Unused `json:"unused,omitempty" doc:"The others. Functions are listed in evidence/lcov.info instead."`
}

// Unused is something that was not used.
type Unused struct {
	Name   string `json:"name" doc:"Its name."`
	Reason string `json:"reason" doc:"Why not."`
}

// Call is a tool call.
type Call struct {
	Tool      string `json:"tool" doc:"The tool's name."`
	Arguments any    `json:"arguments" doc:"Its arguments."`
}

// usageKinds are the kinds that a report counts, in the order in which people read of them.
var usageKinds = []string{"tool", "command", "route", "RPC method", "skill", "model provider", "preset", "listener", "slot", "control"}

// UsageKey returns the key of a kind, such as modelProviders for "model provider".
func UsageKey(kind string) string {
	first, second, _ := strings.Cut(strings.ToLower(kind), " ")
	if second != "" {
		second = strings.ToUpper(second[:1]) + second[1:]
	}
	return first + second + "s"
}

// UsageLine says in one line what was used, or gives "" when nothing was counted.
func (r *Report) UsageLine() string {
	var counts, parts []string
	for _, kind := range usageKinds {
		if usage := r.Usage[UsageKey(kind)]; usage.Registered > 0 {
			counts = append(counts, fmt.Sprintf("%d of %s", usage.Used, words.Count(usage.Registered, kind)))
		}
	}
	if len(counts) > 0 {
		parts = append(parts, "used "+strings.Join(counts, ", "))
	}
	if functions := r.Usage[Functions]; functions.Registered > 0 {
		parts = append(parts, fmt.Sprintf("%d%% of functions ran", 100*functions.Used/functions.Registered))
	}
	return strings.Join(parts, "; ")
}

// UnusedNames lists what was not used, with one entry for all of a kind that share a reason, of which it names most.
func (r *Report) UnusedNames(most int) (entries []string) {
	for _, kind := range usageKinds {
		var reasons []string
		names := map[string][]string{}
		for _, unused := range r.Usage[UsageKey(kind)].Unused {
			if names[unused.Reason] == nil {
				reasons = append(reasons, unused.Reason)
			}
			names[unused.Reason] = append(names[unused.Reason], unused.Name)
		}
		for _, reason := range reasons {
			entries = append(entries, fmt.Sprintf("%s %s (%s)", kind, words.List(names[reason], most), reason))
		}
	}
	return entries
}
