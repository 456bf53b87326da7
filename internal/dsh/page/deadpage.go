package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// causeOfDeadPage finds why the page, or the subject's client in it, is not running.
// The page's own message names whichever entry failed first, which may be a victim, so it is the last resort.
func (j *judge) causeOfDeadPage() (cause report.Finding, dead bool) {
	f := j.facts
	active := j.plugin.ClientFile == "" || f.client(j.plugin.Name).State == stateActive
	if f.stayedUp() && active {
		return report.Finding{}, false
	}
	for _, rule := range []func() (report.Finding, bool){
		j.unreachable, j.subjectBroken, j.busy, j.otherClientBroken, j.waiting, j.unsettled, j.notListed, j.blanked,
	} {
		if cause, found := rule(); found {
			return cause, true
		}
	}
	return report.ClientFailed.Errorf("With %s installed, the page does not run its plugins: %s", j.plugin.Name,
		cmp.Or(words.OneLine(f.ScreenText), "the client is "+f.client(j.plugin.Name).State)).At(j.clientFile()), true
}

func (j *judge) clientFile() report.Position { return report.Position{File: j.plugin.ClientFile} }

func (j *judge) unreachable() (report.Finding, bool) {
	return report.ClientFailed.Errorf("With %s installed, the host does not serve its page: %s", j.plugin.Name, j.facts.Unreachable).
		WithFix("Leave the route / to the host, and look in the boot log for an error."), j.facts.Unreachable != ""
}

func (j *judge) subjectBroken() (report.Finding, bool) {
	name, file := j.plugin.Name, j.plugin.ClientFile
	client := j.facts.client(name)
	if client.Name == "" || client.State == stateActive && slices.Contains(client.Registered, name) {
		return report.Finding{}, false
	}
	if failure, failed := j.facts.loadFailure(name); failed {
		finding := report.ClientFailed.Errorf("The %s of %s threw: %s", failure.Phase, file, words.OneLine(failure.Error.Message))
		return withHint(finding, failure.Error).At(j.position(failure.Error)), true
	}
	if slices.Contains(client.Registered, name) {
		return j.notAPlugin()
	}
	if len(client.Registered) > 0 {
		id := client.Registered[0]
		return report.ClientFailed.Errorf("%s registers as %q, but the page looks for the package's name, %q.", file, words.OneLine(id), name).
			WithFix("Give window.__ModuleLoader__.load the package's name; if a bundler writes that call, change its banner:\n  id: %q,", name).
			At(j.positionOf(id)), true
	}
	if thrown, threw := j.facts.uncaughtIn(name); threw {
		if moduleSyntax().MatchString(thrown.Message) {
			return report.ClientFailed.Errorf("%s is a plain ES or CommonJS module, but the page runs it as a classic script: %s", file, words.OneLine(thrown.Message)).
				WithFix(wrapperFix, name).At(j.position(thrown)), true
		}
		return report.ClientFailed.Errorf("%s stops before it registers: %s", file, words.OneLine(thrown.Message)).At(j.position(thrown)), true
	}
	if strings.Contains(j.facts.ScreenText, fmt.Sprintf("without registering %q", name)) {
		return report.ClientFailed.Errorf("%s never calls window.__ModuleLoader__.load, so the page has no client for %s.", file, name).
			WithFix(wrapperFix, name).At(j.clientFile()), true
	}
	return report.Finding{}, false
}

var moduleSyntax = lazyRegexp(`Cannot use (?:import statement|'import\.meta') outside a module|Unexpected token 'export'|` +
	`await is only valid in async functions and the top level|^ReferenceError: (?:module|exports|require) is not defined`)

const wrapperFix = `Build the client as CommonJS, with react and the host's packages external, inside this wrapper:
  window.__ModuleLoader__.load({ id: %q, factory: (require) => {
    const module = { exports: {} }, exports = module.exports
    // the bundle
    return module.exports
  } })`

func (j *judge) notAPlugin() (report.Finding, bool) {
	text := j.facts.ScreenText
	return report.ClientFailed.Errorf("The factory of %s does not return a plugin, which is a function or an object with an apply method.", j.plugin.ClientFile).
			WithFix("End the factory with `return module.exports`, or return an object that has `apply(ctx)`.").At(j.clientFile()),
		strings.Contains(text, "invalid plugin") && strings.Contains(text, "("+j.plugin.Name+")")
}

func (j *judge) busy() (report.Finding, bool) {
	stopped := j.facts.Unfinished
	if stopped == nil || stopped.BusyStack == "" {
		return report.Finding{}, false
	}
	if author, _ := j.facts.innermost(stopped.BusyStack, j.plugins()...); j.isCompanion(author) {
		return companionBroken(author, "it keeps the main thread busy"), true
	}
	return report.PageTimeout.Errorf("The page froze while %s: a script was still running after %s.", stopped.Step, stopped.limit()).
		WithFix("End the loop, or move the work off the page's main thread. A MutationObserver that changes what it observes loops too.").
		At(j.position(Thrown{Stack: stopped.BusyStack})), true
}

// otherClientBroken covers a companion's own fault, and a client that fails because the subject got in its way.
func (j *judge) otherClientBroken() (report.Finding, bool) {
	for _, client := range j.facts.Clients {
		if client.Name == j.plugin.Name || client.State == stateActive {
			continue
		}
		failure, failed := j.facts.loadFailure(client.Name)
		thrown := failure.Error
		if !failed {
			thrown, failed = j.facts.uncaughtIn(client.Name)
		}
		place, clashes := j.clash(thrown)
		switch {
		case failed && clashes:
			return report.ClientFailed.Errorf("The page blames %s, but %s took a name that it needs: %s", client.Name, j.plugin.Name, words.OneLine(thrown.Message)).
				WithFix("Use an id of the plugin's own, for example with its name as a prefix. To replace a slot's entry on purpose, register with a lower `priority`.").
				At(place), true
		case failed && j.isCompanion(client.Name):
			return companionBroken(client.Name, words.OneLine(thrown.Message)), true
		case failed && j.control.client(client.Name).Name == "":
			return withHint(report.ClientFailed.Errorf("The client of %s, which %s brings with it, fails: %s", client.Name, j.plugin.Name, words.OneLine(thrown.Message)), thrown), true
		case failed:
			return report.ClientFailed.Errorf("The page blames %s, which loads without %s: %s", client.Name, j.plugin.Name, words.OneLine(thrown.Message)).
				WithFix("Look for what the client changes that others rely on: a service, a slot, a global or a prototype.").At(j.position(thrown)), true
		case j.isCompanion(client.Name) && strings.Contains(j.facts.ScreenText, fmt.Sprintf("without registering %q", client.Name)):
			return companionBroken(client.Name, "its bundle does not register under its package's name"), true
		}
	}
	return report.Finding{}, false
}

var (
	nameTaken  = lazyRegexp(`already|duplicate|has been registered`)
	quotedName = lazyRegexp(`"([^"]+)"`)
)

// clash reports whether the error is about a name that is taken and that the subject's client spells out.
func (j *judge) clash(thrown Thrown) (report.Position, bool) {
	names := quotedName().FindAllStringSubmatch(thrown.Message, -1)
	if len(names) == 0 || !nameTaken().MatchString(thrown.Message) {
		return report.Position{}, false
	}
	// The last name is the most specific: the id, after its slot.
	place := j.positionOf(names[len(names)-1][1])
	return place, place.Line > 0
}

func (j *judge) waiting() (report.Finding, bool) {
	// While the page is still loading, every client waits.
	if j.facts.Unfinished != nil {
		return report.Finding{}, false
	}
	for _, name := range j.plugins() {
		client := j.facts.client(name)
		if client.State != statePending || len(client.WaitsFor) == 0 {
			continue
		}
		services := words.OneLine(strings.Join(client.WaitsFor, ", "))
		if j.isCompanion(name) {
			return companionBroken(name, "it waits for "+services), true
		}
		fix := "Correct the name in the client's `inject`, which lists services of the page, not packages or services of the host process; " +
			"for an optional one use `ctx.inject([...], callback)`; for another plugin's, add that plugin to `with`. " +
			"If only newer hosts have it, test on one of those."
		if near := suggest.Close(client.WaitsFor[0], j.facts.Services); near != "" {
			fix = fmt.Sprintf("Did you mean %q? %s", near, fix)
		}
		return report.ClientFailed.Errorf("The client of %s waits for a service that the page does not have: %s.", name, services).
			WithFix("%s", fix).At(j.positionOf(client.WaitsFor[0])), true
	}
	return report.Finding{}, false
}

func (j *judge) unsettled() (report.Finding, bool) {
	stopped := j.facts.Unfinished
	if stopped == nil {
		return report.Finding{}, false
	}
	if stopped.Crashed {
		return report.ResourceExhausted.Errorf("The page's process died while %s, most likely for want of memory.", stopped.Step).At(j.clientFile()), true
	}
	if stopped.Loads > 1 {
		return report.PageTimeout.Errorf("The page reloaded or left while %s, and never settled.", stopped.Step).
			WithFix("Do not reload the page or change its address when the client starts.").At(j.clientFile()), true
	}
	for _, name := range j.plugins() {
		switch {
		case j.facts.client(name).State != stateLoading:
		case j.isCompanion(name):
			return companionBroken(name, "its apply does not return"), true
		default:
			return report.PageTimeout.Errorf("The apply of %s had not returned after %s, so the page never finished loading.",
				j.plugin.ClientFile, stopped.limit()).At(j.clientFile()), true
		}
	}
	if cause, found := j.blanked(); found {
		return cause, true
	}
	return report.PageTimeout.Errorf("The page was still %s after %s.", stopped.Step, stopped.limit()).
		WithFix("Look in the console log for what it waited on; if it is only slow, raise `timeouts.bootMs`.").At(j.clientFile()), true
}

func (j *judge) notListed() (report.Finding, bool) {
	return report.ClientFailed.Errorf("The host does not offer the client of %s to the page.", j.plugin.Name).
			WithFix("Set `dsh.client.platform` to \"web\", export \"./client\" and \"./package.json\", and give the patch an enabled row whose `name` is exactly %q.", j.plugin.Name).
			At(report.Position{File: "package.json"}),
		j.facts.Mounted && j.facts.client(j.plugin.Name).Name == ""
}

// blanked covers an error that no slot contains, after which React takes the whole application down.
func (j *judge) blanked() (report.Finding, bool) {
	if j.facts.Mounted || j.facts.ScreenText != "" {
		return report.Finding{}, false
	}
	for _, thrown := range j.facts.Uncaught {
		if !j.control.threw(signature(thrown.Message)) && !networkRefusal().MatchString(thrown.Message) {
			return withHint(report.ClientError.Errorf("An uncaught error blanked the page: %s", words.OneLine(thrown.Message)), thrown).At(j.position(thrown)), true
		}
	}
	return report.Finding{}, false
}

func companionBroken(name, reason string) report.Finding {
	return report.CompanionBroken.Errorf("The client of the companion %s stops the page from loading: %s", name, reason)
}

func (u *Unfinished) limit() time.Duration { return time.Duration(u.LimitMs) * time.Millisecond }

func (f *Facts) loadFailure(name string) (Failure, bool) {
	for _, failure := range f.Failures {
		if failure.Owner == name && failure.Phase != phaseChild {
			return failure, true
		}
	}
	return Failure{}, false
}

func (f *Facts) uncaughtIn(name string) (Thrown, bool) {
	for _, thrown := range f.Uncaught {
		if owner, _ := f.innermost(thrown.Stack, name); owner != "" {
			return thrown, true
		}
	}
	return Thrown{}, false
}
