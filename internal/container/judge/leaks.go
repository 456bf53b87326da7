package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// How each kind of leak is named, and the code that would have released it.
var leakKinds = map[facts.Kind]struct{ what, fix string }{
	facts.KindRoute:    {"The route %s is still served", "ctx.effect(() => ctx.webServer.register({ ... }))"},
	facts.KindTool:     {"The tool %s is still registered", "ctx.tools.register({ ... }) // on the plugin's own ctx, not ctx.root"},
	facts.KindInterval: {"A timer that repeats every %s keeps firing", "ctx.effect(() => {\n  const timer = setInterval(...)\n  return () => clearInterval(timer)\n})"},
	facts.KindTimeout:  {"A one-off timer of %s is still pending", "ctx.effect(() => {\n  const timer = setTimeout(...)\n  return () => clearTimeout(timer)\n})"},
	facts.KindProcess:  {"The child process `%s` is still running", "ctx.effect(() => {\n  const child = spawn(...)\n  return () => child.kill()\n})"},
	facts.KindThread:   {"A %s thread is still running", "ctx.effect(() => {\n  const worker = new Worker(...)\n  return () => worker.terminate()\n})"},
	facts.KindServer:   {"A server still listens on %s", "ctx.effect(() => {\n  const server = createServer(...).listen(...)\n  return () => server.close()\n})"},
	facts.KindWatcher:  {"A watcher on %s is still open", "ctx.effect(() => {\n  const watcher = watch(...)\n  return () => watcher.close()\n})"},
	facts.KindListener: {"A listener for %s is still attached", "ctx.effect(() => {\n  emitter.on(event, listener)\n  return () => emitter.off(event, listener)\n})"},
}

// leaks gives one finding for each line that leaked.
func (p *Pass) leaks(left []facts.Held) []report.Finding {
	const most = 20
	var findings []report.Finding
	for len(left) > 0 && len(findings) < most {
		first := left[0]
		fromSameLine := func(leak facts.Held) bool { return leak.Kind == first.Kind && leak.Origin == first.Origin }
		if finding, ok := p.leak(keep(left, fromSameLine)); ok {
			findings = append(findings, finding)
		}
		left = slices.DeleteFunc(slices.Clone(left), fromSameLine)
	}
	return findings
}

func (p *Pass) leak(same []facts.Held) (report.Finding, bool) {
	leak := same[0]
	kind, known := leakKinds[leak.Kind]
	var names []string
	for _, held := range same {
		names = append(names, held.Name)
	}
	at := p.at(&leak.Origin)
	maker, fix := cmp.Or(at.String(), "the plugin"), kind.fix
	if library := leak.Origin.Dependency; library != "" {
		maker, fix = "its dependency "+library, "ctx.effect(() => {\n  const handle = ... // from "+library+"\n  return () => handle.close() // or its stop or destroy\n})"
	}
	message := fmt.Sprintf(kind.what, words.List(sortedSet(names), 5)) + " after the plugin is switched off; " + maker + " made it."
	finding := report.ToggleLeak.Errorf("%s", message)

	byLibrary := leak.Origin.Caller == facts.ByDependency
	isExitHook := leak.Name == "process exit" || leak.Name == "process beforeExit"
	libraryHousekeeping := byLibrary && !leak.Referenced && (leak.Kind == facts.KindTimeout || leak.Origin.Dependency != "")
	// What is set up once per process, and keeps nothing alive, does not pile up however often the plugin is switched.
	harmless := !leak.Referenced && (leak.Origin.AtImport || byLibrary)
	librarySetUp := byLibrary && leak.Origin.AtImport && leak.Kind != facts.KindProcess
	switch {
	case !known, isExitHook && leak.Origin.AtImport, libraryHousekeeping:
		return finding, false
	case leak.Origin.Guessed && leak.Kind == facts.KindTimeout:
		return finding, false
	case leak.Origin.Guessed: // it may be what the guess asked for
		finding = report.TogglePending.Warnf("%s It followed from guessed input.", message)
	case leak.Kind == facts.KindTimeout, harmless, librarySetUp:
		finding = report.TogglePending.Warnf("%s", message)
	}
	return finding.WithFix("Tie it to the plugin's life:\n%s", fix).At(at), true
}
