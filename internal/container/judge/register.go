package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Registrations compares what the plugin has registered with what the scenario expects.
var Registrations = define("registrations", func(p *Pass, listing facts.Listing) {
	if !p.takeInventory(listing) {
		return
	}
	expect, added := p.Scenario.Expect, p.details.Inventory
	p.expectNames(facts.KindService, "service.", expect.Services, p.inventory.ServiceNames(), added.Services)
	if len(expect.Tools) > 0 && p.toolsUnlistable() {
		p.report(report.CoverageMissing.Errorf("expect.tools cannot be checked: DSH %s lists its tools in a way that dsh-test does not know.", p.HostVersion))
	} else {
		var own []string
		for _, tool := range added.Tools {
			own = append(own, tool.Name)
		}
		p.expectNames(facts.KindTool, "tool.", expect.Tools, p.inventory.ToolNames(), own)
	}
	for i, id := range expect.Rows {
		if slices.ContainsFunc(p.inventory.Rows, func(row facts.LiveRow) bool { return row.ID == id && !row.Active() }) {
			p.report(report.ExpectationUnmet.Errorf("The row %q is in the config, but is disabled in the running host.", id).At(p.inScenario("expect.rows.%d", i)))
		}
	}
	p.summarize("the plugin adds %s, %s and %s", words.Count(len(added.Services), "service"), words.Count(len(added.Tools), "tool"), words.Count(len(added.Routes), "route"))
})

// Settled looks at the host again, once it has been used and the work that the plugin put off has run.
var Settled = define("settled", func(p *Pass, listing facts.Listing) {
	if p.exercised = true; !p.takeInventory(listing) {
		return
	}
	if failure := p.stalledRow(); failure.Code != "" {
		p.halt(failure)
	}
})

// takeInventory notes what the plugin has added so far, and reports what of it has failed without stopping the host.
func (p *Pass) takeInventory(listing facts.Listing) bool {
	if listing.Inventory == nil {
		p.halt(unlisted(listing.Refusal))
		return false
	}
	if p.inventory = listing.Inventory; p.role != facts.Subject {
		return true
	}
	p.listAdditions()
	p.countOffers()
	for _, child := range p.inventory.FailedChildren {
		if !p.inBaseline(func(other *run) bool { return slices.ContainsFunc(other.inventory.FailedChildren, child.Same) }) {
			p.report(p.failedChild(child))
		}
	}
	if failures := p.inventory.ToolsFailures; len(failures) > 0 && !p.toolsUnlistable() {
		cause, _ := p.quote(failures)
		p.report(report.ToolSchemaInvalid.Errorf("The host cannot list its tools with the plugin: %s.", cause))
	}
	for _, tool := range keep(p.inventory.Tools, func(t facts.Tool) bool { return p.isOwn(t.Origin) }) {
		if tool.Shadowed {
			p.report(report.ToolShadowed.Errorf("The host gives agents a tool %q of its own, which hides the one of %s.", tool.Name, p.plugin.Name).At(p.at(tool.Origin)))
		} else if flaw := unsendable(tool); flaw != "" {
			p.report(report.ToolUnsendable.Errorf("The tool %q has %s, over which DeepSeek's API refuses every turn.", tool.Name, flaw).At(p.at(tool.Origin)))
		}
	}
	return true
}

func (p *Pass) failedChild(child facts.FailedRow) report.Finding {
	if known, ok := p.explain(child.Failures); ok && (known.Code == report.NameTaken || known.Code == report.ContainerUnfit) {
		return known
	}
	cause, at := p.quote(child.Failures)
	return report.ChildFailed.Errorf("A ctx.inject callback or child plugin of the row %q threw, and the host printed nothing: %s.", child.Row, cause).At(at)
}

func (p *Pass) toolsUnlistable() bool {
	return p.inBaseline(func(other *run) bool { return len(other.inventory.ToolsFailures) > 0 })
}

var sendableName = regexp.MustCompile(`^[\w-]{1,64}$`)

// unsendable names what a real model's API would refuse.
func unsendable(tool facts.Tool) string {
	if !sendableName.MatchString(tool.Name) {
		return "a name that is no function name"
	}
	if schema, _ := tool.Parameters.(map[string]any); schema["type"] != "object" {
		return "parameters whose root is not of the type object"
	}
	return ""
}

// listAdditions rewrites the report's inventory. Before a boot only rows are known.
func (p *Pass) listAdditions() {
	before := p.details.Inventory
	added := report.Inventory{ChangedRows: p.changedRows, Services: p.ownServices(p.inventory.Services), Slots: before.Slots, Confinement: before.Confinement}
	for _, row := range p.ownRows {
		added.Rows = append(added.Rows, row.Key())
	}
	for _, row := range keep(p.inventory.Rows, func(row facts.LiveRow) bool { return row.Disabled && p.owns(row) }) {
		added.DisabledRows = append(added.DisabledRows, row.ID)
	}
	for _, tool := range p.ownTools() {
		added.Tools = append(added.Tools, report.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	}
	offers := p.ownOffers()
	added.Routes, added.Commands, added.RPCMethods = namesOf(offers, facts.KindRoute), namesOf(offers, facts.KindCommand), namesOf(offers, facts.KindRPC)
	added.Skills, added.ModelProviders, added.Presets = namesOf(offers, facts.KindSkill), namesOf(offers, facts.KindProvider), namesOf(offers, facts.KindPreset)
	p.details.Inventory = added
}

// ownTools includes those that a row of the plugin's has a module of the host's register.
func (p *Pass) ownTools() []facts.Tool {
	tools := keep(p.inventory.Tools, func(tool facts.Tool) bool {
		return p.isOwn(tool.Origin) || tool.Origin == nil && p.ownerOf(facts.KindTool, tool.Name) == ""
	})
	slices.SortFunc(tools, func(a, b facts.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

func (p *Pass) ownServices(services []facts.Service) []string {
	var names []string
	for _, service := range services {
		ofOwnRow := slices.ContainsFunc(p.inventory.Rows, func(row facts.LiveRow) bool { return row.ID == service.Row && p.owns(row) })
		if ofOwnRow || p.ownerOf(facts.KindService, service.Name) == "" {
			names = append(names, service.Name)
		}
	}
	return sortedSet(names)
}

// expectNames asserts that each wanted name is present. own are the plugin's, the likeliest to have been meant.
func (p *Pass) expectNames(kind facts.Kind, idPrefix string, wanted, present, own []string) {
	for i, name := range wanted {
		assertion := report.Assertion{ID: idPrefix + name, Message: fmt.Sprintf("the %s %s is there", kind, name)}
		if slices.Contains(present, name) {
			p.verify(assertion)
		} else {
			p.follow(assertion, missingName(kind, name, present, own).At(p.inScenario("expect.%ss.%d", kind, i)), report.ChildFailed)
		}
	}
}

func missingName(kind facts.Kind, name string, present, own []string) report.Finding {
	finding := report.ExpectationUnmet.Errorf("The scenario names the %s %q, which is not there.", kind, name)
	if near := cmp.Or(suggest.Nearest(name, own), suggest.Close(name, present)); near != "" {
		return finding.WithFix("Add it to the plugin, or correct the scenario: the nearest %s is %q.", kind, near)
	}
	return finding
}
