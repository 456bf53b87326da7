package judge

import (
	"cmp"
	"maps"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// ledger holds, for each kind and name that the plugin has registered, why it was not used, or "" once it was.
type ledger map[facts.Kind]map[string]string

// countUse notes something of the plugin's as used or, with a reason, as not used yet.
func (p *Pass) countUse(kind facts.Kind, name, unusedBecause string) {
	if p.used[kind] == nil {
		p.used[kind] = map[string]string{}
	}
	if reason, known := p.used[kind][name]; !known || reason != "" {
		p.used[kind][name] = unusedBecause
	}
}

// countDeclared notes a use that the scenario asked for, if the name is the plugin's.
func (p *Pass) countDeclared(kind facts.Kind, isMeant func(name string) bool) {
	for name := range p.used[kind] {
		if isMeant(name) {
			p.countUse(kind, name, "")
		}
	}
}

// countOffers adds what the inventory shows, and that nothing has tried to use yet.
func (p *Pass) countOffers() {
	for _, offer := range p.ownOffers() {
		if _, known := p.used[offer.Kind][offer.Name]; !known {
			p.countUse(offer.Kind, offer.Name, p.whyUnused(offer.Name))
		}
	}
	for _, hook := range keep(p.inventory.Hooks, func(h facts.Hook) bool { return p.isOwn(&h.Origin) }) {
		if p.countUse(facts.KindListener, hook.Event, "the event did not occur"); hook.Dispatched > 0 {
			p.countUse(facts.KindListener, hook.Event, "")
		}
	}
}

func (p *Pass) whyUnused(name string) string {
	switch {
	case p.mode("use") == scenario.Off:
		return "checks.use is off"
	case p.Scenario.Skips(name):
		return "the scenario skips it"
	}
	return cmp.Or(p.gaps["use"].reason, "the run did not get to it")
}

func (r *run) usage() map[string]report.Usage {
	all := map[string]report.Usage{}
	for kind, names := range r.used {
		usage := report.Usage{Registered: len(names), Used: len(names)}
		for _, name := range slices.Sorted(maps.Keys(names)) {
			if names[name] != "" {
				usage.Used, usage.Unused = usage.Used-1, append(usage.Unused, report.Unused{Name: name, Reason: names[name]})
			}
		}
		all[report.UsageKey(string(kind))] = usage
	}
	if functions := last[facts.Functions](r); functions.Loaded > 0 {
		all[report.Functions] = report.Usage{Registered: functions.Loaded, Used: functions.Ran}
	}
	return all
}

// Usage warns of a pass that would mean little.
var Usage = define("usage", func(p *Pass, functions facts.Functions) {
	registered := 0
	for _, usage := range p.usage() {
		if registered += usage.Registered; usage.Used > 0 {
			return
		}
	}
	// One function is its apply. A plugin that has no other has done all that it does.
	onlyStarted := functions.Ran <= 1 && functions.Loaded > functions.Ran
	if p.mode("use") != scenario.Off && p.exercised && (registered > 0 || onlyStarted) {
		p.report(report.NothingUsed.Warnf("Nothing of %s was used, so the result shows only that it starts and stops.", p.plugin.Name))
	}
})

// Relisted counts the listeners whose events the conversation and the guesses have caused. What a guess has changed is not judged.
var Relisted = define("relisted", func(p *Pass, listing facts.Listing) {
	if listing.Inventory != nil {
		p.inventory = listing.Inventory
		p.countOffers()
	}
})
