package dsh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// How each kind of leak is named, and the code that would have released it.
var leakKinds = map[string]struct{ what, fix string }{
	"route":    {"The route %s is still served", "ctx.effect(() => ctx.webServer.register({ ... }))"},
	"tool":     {"The tool %s is still registered", "ctx.tools.register({ ... }) // on the plugin's own ctx, not ctx.root"},
	"interval": {"A timer that repeats every %s keeps firing", "ctx.effect(() => {\n  const timer = setInterval(...)\n  return () => clearInterval(timer)\n})"},
	"timeout":  {"A one-off timer of %s is still pending", "ctx.effect(() => {\n  const timer = setTimeout(...)\n  return () => clearTimeout(timer)\n})"},
	"process":  {"The child process `%s` is still running", "ctx.effect(() => {\n  const child = spawn(...)\n  return () => child.kill()\n})"},
	"thread":   {"A %s thread is still running", "ctx.effect(() => {\n  const worker = new Worker(...)\n  return () => worker.terminate()\n})"},
	"server":   {"A server still listens on %s", "ctx.effect(() => {\n  const server = createServer(...).listen(...)\n  return () => server.close()\n})"},
	"watcher":  {"A watcher on %s is still open", "ctx.effect(() => {\n  const watcher = watch(...)\n  return () => watcher.close()\n})"},
	"listener": {"A listener for %s is still attached", "ctx.effect(() => {\n  emitter.on(event, listener)\n  return () => emitter.off(event, listener)\n})"},
}

// ActiveRows lists the ids of the plugin's rows that are running.
func (t *Trial) ActiveRows(rows []LiveRow) []string {
	var ids []string
	for _, row := range rows {
		if t.Owns(row) && row.Active() {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// CheckToggle judges what was left while the plugin was off, and whether it came back. before is the host before the switch.
func (t *Trial) CheckToggle(toggle ToggleResult, before *Inventory) []report.Finding {
	if len(toggle.OffFailures) > 0 {
		cause, at := t.quote(toggle.OffFailures)
		return []report.Finding{report.ToggleFailed.Errorf("The plugin cannot be switched off: %s.", cause).At(at)}
	}
	findings := t.leaks(toggle.Left)
	if cause, at := t.quote(toggle.Logged); at.File != "" {
		findings = append(findings, report.ToggleFailed.Warnf("The host logs an error of the plugin's while it switches it off: %s.", cause).
			WithFix("Let every disposer finish: what follows the error in it does not run.").At(at))
	}
	for _, name := range t.ownServices(toggle.ServicesWhileOff, before.Rows) {
		if slices.Contains(t.ownServices(before.Services, before.Rows), name) && !providedByARow(name, toggle.ServicesWhileOff) {
			findings = append(findings, report.ToggleLeak.Errorf("The service %q is still provided after the plugin is switched off.", name).
				WithFix("Provide it on the plugin's own ctx, not on ctx.root.").At(t.atName(name)))
		}
	}
	failures := toggle.OnFailures
	for _, child := range toggle.FailedChildren {
		if !slices.ContainsFunc(before.FailedChildren, func(earlier FailedRow) bool { return earlier.key() == child.key() }) {
			failures = append(failures, child.Failures...)
		}
	}
	if len(failures) == 0 && len(t.ActiveRows(toggle.Rows)) >= len(t.ActiveRows(before.Rows)) {
		return findings
	}
	cause, at := t.quote(failures)
	if leak := slices.IndexFunc(findings, func(f report.Finding) bool { return f.Severity == report.Error }); leak >= 0 {
		findings[leak].Message += " Switching it on again fails: " + cause + "."
		return findings
	}
	return append(findings, report.ToggleFailed.Errorf("The plugin does not come back after it is switched off and on: %s.", cause).At(at))
}

// providedByARow tells a service of a host row that the patch enabled, which stays, from one that leaked to the root.
func providedByARow(name string, services []Service) bool {
	return slices.ContainsFunc(services, func(s Service) bool { return s.Name == name && s.Row != "" })
}

// leaks gives one finding for each line that leaked.
func (t *Trial) leaks(left []Held) []report.Finding {
	const most = 20
	type site struct {
		kind   string
		origin Origin
	}
	var sites []site
	held := map[site][]Held{}
	for _, leak := range left {
		at := site{leak.Kind, leak.Origin}
		if _, known := leakKinds[leak.Kind]; known && held[at] == nil && len(sites) < most {
			sites = append(sites, at)
		}
		held[at] = append(held[at], leak)
	}
	var findings []report.Finding
	for _, at := range sites {
		if finding, ok := t.leak(held[at]); ok {
			findings = append(findings, finding)
		}
	}
	return findings
}

func (t *Trial) leak(same []Held) (report.Finding, bool) {
	leak, kind := same[0], leakKinds[same[0].Kind]
	var names []string
	for _, held := range same {
		names = append(names, held.Name)
	}
	names = sortedSet(names)
	if len(names) > 5 {
		names = append(names[:5], fmt.Sprintf("%d more", len(names)-5))
	}
	at := t.At(&leak.Origin)
	maker, fix := cmp.Or(at.String(), "the plugin"), kind.fix
	if leak.Origin.Dependency != "" {
		maker, fix = "its dependency "+leak.Origin.Dependency, "ctx.effect(() => {\n  const handle = ... // from "+leak.Origin.Dependency+"\n  return () => handle.close() // or its stop or destroy\n})"
	}
	message := fmt.Sprintf(kind.what, strings.Join(names, ", ")) + " after the plugin is switched off; " + maker + " made it."
	finding := report.ToggleLeak.Errorf("%s", message)
	byLibrary := leak.Origin.Caller == "dependency"
	isExitHook := leak.Name == "process exit" || leak.Name == "process beforeExit"
	libraryHousekeeping := byLibrary && !leak.Referenced && (leak.Kind == "timeout" || leak.Origin.Dependency != "")
	// What is set up once per process, and keeps nothing alive, does not pile up however often the plugin is switched.
	harmless := !leak.Referenced && (leak.Origin.AtImport || byLibrary)
	librarySetUp := byLibrary && leak.Origin.AtImport && leak.Kind != "process"
	switch {
	case isExitHook && leak.Origin.AtImport, libraryHousekeeping:
		return finding, false
	case leak.Kind == "timeout", harmless, librarySetUp:
		finding = report.TogglePending.Warnf("%s", message)
	}
	return finding.WithFix("Tie it to the plugin's life:\n%s", fix).At(at), true
}
