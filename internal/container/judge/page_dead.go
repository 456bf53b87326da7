package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// causeOfDeadPage finds why the page, or the subject's client in it, is not running.
// The page's own message names whichever entry failed first, which may be a victim, so it is the last resort.
func (v *visit) causeOfDeadPage() (cause report.Finding, dead bool) {
	f := v.page
	active := !v.plugin.Bundle.HasClient || f.Client(v.plugin.Name).State == facts.Active
	if f.StayedUp() && active {
		return report.Finding{}, false
	}
	for _, rule := range []func() (report.Finding, bool){
		v.unreachable, v.subjectBroken, v.busy, v.otherClientBroken, v.waiting, v.unsettled, v.notListed, v.blanked,
	} {
		if cause, found := rule(); found {
			return cause, true
		}
	}
	return report.ClientFailed.Errorf("With %s installed, the page does not run its plugins: %s", v.plugin.Name,
		cmp.Or(words.OneLine(f.ScreenText), "the client is "+string(f.Client(v.plugin.Name).State))).At(v.atClientLine(0)), true
}

func (v *visit) unreachable() (report.Finding, bool) {
	return report.ClientFailed.Errorf("With %s installed, the host does not serve its page: %s", v.plugin.Name, v.page.Unreachable).
		WithFix("Leave the route / to the host, and look in the boot log for an error."), v.page.Unreachable != ""
}

func (v *visit) subjectBroken() (report.Finding, bool) {
	name, file := v.plugin.Name, v.plugin.Bundle.Client
	client := v.page.Client(name)
	if client.Name == "" || client.State == facts.Active && slices.Contains(client.Registered, name) {
		return report.Finding{}, false
	}
	if failure, failed := v.loadFailure(name); failed {
		finding := report.ClientFailed.Errorf("The %s of %s threw: %s", failure.Phase, file, words.OneLine(failure.Error.Message))
		return withRemedy(finding, failure.Error).At(v.position(failure.Error)), true
	}
	if slices.Contains(client.Registered, name) {
		return v.notAPlugin()
	}
	if len(client.Registered) > 0 {
		id := client.Registered[0]
		return report.ClientFailed.Errorf("%s registers as %q, but the page looks for the package's name, %q.", file, words.OneLine(id), name).
			WithFix("Give window.__ModuleLoader__.load the package's name; if a bundler writes that call, change its banner:\n  id: %q,", name).
			At(v.atLiteral(id)), true
	}
	if thrown, threw := v.uncaughtIn(name); threw {
		if thrown.ModuleSyntax {
			return report.ClientFailed.Errorf("%s is a plain ES or CommonJS module, but the page runs it as a classic script: %s", file, words.OneLine(thrown.Message)).
				WithFix(wrapperFix, name).At(v.position(thrown)), true
		}
		return report.ClientFailed.Errorf("%s stops before it registers: %s", file, words.OneLine(thrown.Message)).At(v.position(thrown)), true
	}
	if client.Unregistered {
		return report.ClientFailed.Errorf("%s never calls window.__ModuleLoader__.load, so the page has no client for %s.", file, name).
			WithFix(wrapperFix, name).At(v.atClientLine(0)), true
	}
	return report.Finding{}, false
}

const wrapperFix = `Build the client as CommonJS, with react and the host's packages external, inside this wrapper:
  window.__ModuleLoader__.load({ id: %q, factory: (require) => {
    const module = { exports: {} }, exports = module.exports
    // the bundle
    return module.exports
  } })`

func (v *visit) notAPlugin() (report.Finding, bool) {
	return report.ClientFailed.Errorf("The factory of %s does not return a plugin, which is a function or an object with an apply method.", v.plugin.Bundle.Client).
			WithFix("End the factory with `return module.exports`, or return an object that has `apply(ctx)`.").At(v.atClientLine(0)),
		v.page.Client(v.plugin.Name).NoPlugin
}

func (v *visit) busy() (report.Finding, bool) {
	stopped := v.page.Unfinished
	// The host's own scripts take long on a slow machine too.
	if stopped == nil || stopped.Busy == nil || innermost(*stopped.Busy, v.pluginNames()...).Path == "" {
		return report.Finding{}, false
	}
	if author := innermost(*stopped.Busy, v.pluginNames()...).Path; v.isCompanion(author) {
		return companionBroken(author, "it keeps the main thread busy"), true
	}
	return report.PageTimeout.Errorf("The page froze while %s: a script was still running after %s.", stopped.Step, stopped.Limit.Duration()).
		WithFix("End the loop, or move the work off the page's main thread. A MutationObserver that changes what it observes loops too.").
		At(v.position(*stopped.Busy)), true
}

// otherClientBroken covers a companion's own fault, and a client that fails because the subject got in its way.
func (v *visit) otherClientBroken() (report.Finding, bool) {
	for _, client := range v.page.Clients {
		if client.Name == v.plugin.Name || client.State == facts.Active {
			continue
		}
		failure, failed := v.loadFailure(client.Name)
		thrown := failure.Error
		if !failed {
			thrown, failed = v.uncaughtIn(client.Name)
		}
		place, clashes := v.clash(thrown)
		switch {
		case failed && clashes:
			return report.ClientFailed.Errorf("The page blames %s, but %s took a name that it needs: %s", client.Name, v.plugin.Name, words.OneLine(thrown.Message)).
				WithFix("Use an id of the plugin's own, for example with its name as a prefix. To replace a slot's entry on purpose, register with a lower `priority`.").
				At(place), true
		case failed && v.isCompanion(client.Name):
			return companionBroken(client.Name, words.OneLine(thrown.Message)), true
		case failed && v.control.Client(client.Name).Name == "":
			return withRemedy(report.ClientFailed.Errorf("The client of %s, which %s brings with it, fails: %s", client.Name, v.plugin.Name, words.OneLine(thrown.Message)), thrown), true
		case failed:
			return report.ClientFailed.Errorf("The page blames %s, which loads without %s: %s", client.Name, v.plugin.Name, words.OneLine(thrown.Message)).
				WithFix("Look for what the client changes that others rely on: a service, a slot, a global or a prototype.").At(v.position(thrown)), true
		case v.isCompanion(client.Name) && client.Unregistered:
			return companionBroken(client.Name, "its bundle does not register under its package's name"), true
		}
	}
	return report.Finding{}, false
}

func (v *visit) waiting() (report.Finding, bool) {
	// While the page is still loading, every client waits.
	if v.page.Unfinished != nil {
		return report.Finding{}, false
	}
	for _, name := range v.pluginNames() {
		client := v.page.Client(name)
		if client.State != facts.Pending || len(client.WaitsFor) == 0 {
			continue
		}
		services := words.OneLine(strings.Join(client.WaitsFor, ", "))
		if v.isCompanion(name) {
			return companionBroken(name, "it waits for "+services), true
		}
		fix := "Correct the name in the client's `inject`, which lists services of the page, not packages or services of the host process; " +
			"for an optional one use `ctx.inject([...], callback)`; for another plugin's, add that plugin to `with`. " +
			"If only newer hosts have it, test on one of those."
		if near := suggest.Close(client.WaitsFor[0], v.page.Services); near != "" {
			fix = fmt.Sprintf("Did you mean %q? %s", near, fix)
		}
		return report.ClientFailed.Errorf("The client of %s waits for a service that the page does not have: %s.", name, services).
			WithFix("%s", fix).At(v.atLiteral(client.WaitsFor[0])), true
	}
	return report.Finding{}, false
}

func (v *visit) unsettled() (report.Finding, bool) {
	stopped := v.page.Unfinished
	if stopped == nil {
		return report.Finding{}, false
	}
	if stopped.Crashed {
		return report.ResourceExhausted.Errorf("The page's process died while %s, most likely for want of memory.", stopped.Step).At(v.atClientLine(0)), true
	}
	if stopped.Loads > 1 {
		return report.PageTimeout.Errorf("The page reloaded or left while %s, and never settled.", stopped.Step).
			WithFix("Do not reload the page or change its address when the client starts.").At(v.atClientLine(0)), true
	}
	for _, name := range v.pluginNames() {
		switch {
		case v.page.Client(name).State != facts.Loading || stopped.Working:
		case v.isCompanion(name):
			return companionBroken(name, "its apply does not return"), true
		default:
			return report.PageTimeout.Errorf("The apply of %s had not returned after %s, so the page never finished loading.",
				v.plugin.Bundle.Client, stopped.Limit.Duration()).At(v.atClientLine(0)), true
		}
	}
	if cause, found := v.blanked(); found {
		return cause, true
	}
	if stopped.Working {
		return tooBusy(stopped), true
	}
	return report.PageTimeout.Errorf("The page was still %s after %s.", stopped.Step, stopped.Limit.Duration()).
		WithFix("Look in the console log for what it waited on; if it is only slow, raise `timeouts.bootMs`.").At(v.atClientLine(0)), true
}

func (v *visit) notListed() (report.Finding, bool) {
	return report.ClientFailed.Errorf("The host does not offer the client of %s to the page.", v.plugin.Name).
			WithFix("Set `dsh.client.platform` to \"web\", export \"./client\" and \"./package.json\", and give the patch an enabled row whose `name` is exactly %q.", v.plugin.Name).
			At(v.plugin.At("package.json", 0)),
		v.page.Mounted && v.page.Client(v.plugin.Name).Name == ""
}

// blanked covers an error that no slot contains, after which React takes the whole application down.
func (v *visit) blanked() (report.Finding, bool) {
	if v.page.Mounted || v.page.ScreenText != "" {
		return report.Finding{}, false
	}
	for _, thrown := range v.page.Uncaught {
		if !v.controlThrew(thrown) && !thrown.Offline {
			return withRemedy(report.ClientError.Errorf("An uncaught error blanked the page: %s", words.OneLine(thrown.Message)), thrown).At(v.position(thrown)), true
		}
	}
	return report.Finding{}, false
}

func companionBroken(name, reason string) report.Finding {
	return report.CompanionBroken.Errorf("The client of the companion %s stops the page from loading: %s", name, reason)
}

func (v *visit) loadFailure(name string) (facts.ClientFailure, bool) {
	return find(v.page.Failures, func(f facts.ClientFailure) bool { return f.Owner == name && f.Phase != facts.InChild })
}

func (v *visit) uncaughtIn(name string) (facts.Thrown, bool) {
	return find(v.page.Uncaught, func(thrown facts.Thrown) bool { return innermost(thrown, name).Path != "" })
}
