package worker

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/observe"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// A child that was told to stop gets this long to do so. Only a faulty plugin waits it out.
const strayGrace = 2 * time.Second

// What a tool that users have, and the slim image lacks, leaves in the output when it is missed.
var toolchainMissing = regexp.MustCompile(`(?i)\b(git|make|python3?|g\+\+|gcc|cc|curl)\b["']?:? (command )?(not found|ENOENT)|gyp ERR!|` +
	`(spawn|run|execute|find)\w* ["'` + "`" + `]?git\b|git executable|Git must be installed`)

// sightings are facts that are gathered along the way and judged later.
type sightings struct {
	contacts       []dsh.Contact
	canaryPlaces   []string
	leakedCommands []string
	missing        []string
	sessionRefused bool
	lastOutput     string
}

// absorb takes over the notes of a host that has stopped.
func (s *sightings) absorb(notes dsh.Notes, l *lifecycle) {
	s.contacts = append(s.contacts, notes.Contacts...)
	for _, write := range notes.Writes {
		if name := l.watched.Name(write.Path); name != "" {
			l.files.writers[name] = write
		}
	}
	inTemp := regexp.MustCompile(`(^|[\s='"])(` + regexp.QuoteMeta(l.Temp) + `/[^\s'"]+)`)
	for _, confined := range notes.Confined {
		if l.role != asSubject || confined.Origin != nil && confined.Origin.Owner != l.subject.Name {
			continue
		}
		if known := l.report.Inventory.Confinement; known == nil || known.TempPath == "" {
			at := l.trial.At(confined.Origin)
			l.report.Inventory.Confinement = &report.Confinement{File: at.File, Line: at.Line}
			if match := inTemp.FindStringSubmatch(strings.Join(confined.Argv, " ")); match != nil {
				l.report.Inventory.Confinement.TempPath = match[2]
			}
		}
	}
}

func (s *sightings) noteResult(l *lifecycle, place string, result dsh.CallResult) {
	text, _ := json.Marshal(result) // it came from JSON
	s.noteText(l, place, text)
}

func (s *sightings) noteText(l *lifecycle, place string, text []byte) {
	if l.role == asSubject && l.runner.canary.In(text) && !slices.Contains(s.canaryPlaces, place) {
		s.canaryPlaces = append(s.canaryPlaces, place)
	}
}

// commandEnded sees every command but the host.
func (l *lifecycle) commandEnded(command *process.Logged) {
	l.noteEnding(command)
	if isInstall := l.stage.ID == report.InstallPlugin || command.Command.Step == "update"; isInstall && command.Output().OK() {
		l.judgeStrays("the install had ended")
	}
}

// judgeStrays reports the processes, and their ports, that are still there.
func (l *lifecycle) judgeStrays(after string) {
	watchProcesses, watchPorts := l.observes("process"), l.observes("ports")
	if !watchProcesses && !watchPorts {
		return
	}
	var pids []int
	var commands []string
	grace := strayGrace
	if len(l.seen.leakedCommands) > 0 { // the toggle has already waited for them
		grace = 0
	}
	for _, stray := range process.Strays(grace) {
		isKnown := slices.ContainsFunc(l.seen.leakedCommands, func(leaked string) bool { return strings.Contains(leaked, stray.Command) })
		if l.role == asCompanions {
			l.control.Strays = append(l.control.Strays, observe.Pattern(stray.Command))
		}
		if !isKnown && !slices.Contains(l.control.Strays, observe.Pattern(stray.Command)) {
			pids, commands = append(pids, stray.PID), append(commands, "`"+words.Cut(strings.ReplaceAll(stray.Command, l.host.InstallDir()+"/", ""), 200)+"`")
		}
	}
	var findings []report.Finding
	if len(pids) > 0 {
		listening := ""
		if ports, _ := observe.ListeningPorts(pids); len(ports) > 0 && watchPorts {
			listening = ", listening on " + ports[0].Address
		}
		slices.Sort(commands)
		message := fmt.Sprintf("%s was still running after %s%s.", words.List(slices.Compact(commands), 3), after, listening)
		if watchProcesses {
			findings = append(findings, report.ProcessLeft.Errorf("%s", message))
		} else if listening != "" {
			findings = append(findings, report.PortLeft.Errorf("%s", message))
		}
	}
	l.verify(report.Assertion{ID: "process.orphans", Message: "no other process or port was left after " + after}, findings...)
}

func (l *lifecycle) judgeExposedPorts() {
	if !l.observes("ports") {
		return
	}
	ports, err := observe.ListeningPorts(l.live.Family())
	if err != nil {
		l.unavailable("ports", err.Error())
	}
	for _, port := range ports {
		if port.Exposed && len(l.companions) == 0 { // with companions the port may be theirs
			l.add(report.PortExposed.Warnf("The plugin listens on %s, which other machines can reach.", port.Address))
		}
	}
}

func (l *lifecycle) judgeCanary() {
	if l.subject == nil || !l.observes("canary") {
		return
	}
	places := l.seen.canaryPlaces
	var logs []string
	for _, name := range l.runner.leakedIn() {
		switch step := stepOfLog(name); {
		case strings.Contains(step, "with") || step == "reboot":
			l.unavailable("canary", "a companion prints the canary by itself")
			return
		case !strings.Contains(step, "old"):
			logs = append(logs, name)
		}
	}
	if traffic, _ := l.link.Enter(""); traffic.CanarySentTo != "" {
		places = append(places, "a request to "+traffic.CanarySentTo)
	}
	var findings []report.Finding
	if places = append(logs, places...); len(places) > 0 {
		finding := report.CanaryLeaked.Errorf("The canary, a secret in the variable %s, turned up in %s.", canary.Variable, words.List(places, 4))
		finding.Evidence = logs
		findings = append(findings, finding.At(l.subject.AtText(l.subject.Export("."), canary.Variable, "process.env)", "process.env }", "process.env")))
	}
	l.verify(report.Assertion{ID: "canary.log-leak", Message: "the canary did not leak"}, findings...)
}

// enrich adds to an error what else was seen around it, and notices when the image, not the plugin, lacks something.
func (l *lifecycle) enrich(f report.Finding) report.Finding {
	if kind := f.Code.Entry().Kind; !kind.BlamesPlugin() && f.Code != report.InternalError && f.Code != report.SourceUnavailable {
		return f
	}
	if len(f.Evidence) == 0 && len(l.stage.Artifacts) > 0 && f.Code.Entry().Kind != report.KindAssertion {
		f.Evidence = slices.DeleteFunc(slices.Clone(l.stage.Artifacts[max(len(l.stage.Artifacts)-2, 0):]), func(log string) bool {
			_, hasContent := l.runner.written.Load(log)
			return !hasContent
		})
	}
	if l.Isolated && !slices.Contains(l.Layers, wire.Toolchain) && toolchainMissing.MatchString(f.Message+"\n"+l.seen.lastOutput) {
		l.result.Needs = wire.Toolchain
	}
	if resource := l.exhausted(); resource != "" {
		if l.hasError(report.ResourceExhausted) {
			return f
		}
		return restate(f, report.ResourceExhausted.Errorf("The plugin used up the container's %s. %s", resource, f.Message))
	}
	if refused := l.refusedHosts(); len(refused) > 0 && followsFromNetwork[f.Code] {
		f.Message += " Before that, a connection to " + words.List(refused, 3) + " was refused; if the plugin needs it, add it to allow.network."
	}
	return f
}

var followsFromNetwork = map[report.Code]bool{
	report.BootFailed: true, report.BootTimeout: true, report.HostCrashed: true, report.HostUnresponsive: true, report.ChildFailed: true,
	report.ExpectationUnmet: true, report.TurnFailed: true, report.CallFailed: true, report.WrongAnswer: true, report.RouteFailed: true,
}

func (l *lifecycle) exhausted() string {
	if !l.Isolated { // the limits would be the caller's machine's
		return ""
	}
	return observe.Exhausted(l.dir("tooling"), l.Temp)
}

func restate(original, as report.Finding) report.Finding {
	as.Stage, as.Evidence = original.Stage, original.Evidence
	return as.At(original.Position())
}
