package controller

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/redact"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// newReport fills in all that is known before a leg runs, and returns the scenario as it is stored.
func (r *run) newReport(l *leg, started time.Time) (*report.Report, []byte) {
	p, s := l.plugin, &l.plugin.Scenario
	scenarioJSON := r.storedScenario(s)
	var platform runner.Platform
	if l.node != 0 {
		platform, _ = r.baseFor(l.node).platform() // its failure is reported by the leg
	}
	made := &report.Report{
		SchemaVersion: report.SchemaVersion, RunID: rundir.NewRunID(started), StartedAt: started.UTC(), TestkitVersion: r.Version,
		Subject: report.Subject{Input: p.Label, Kind: wire.Directory},
		DSH:     r.describeName(HostName(l.DSH)),
		Scenario: report.Scenario{
			Name: s.Name, Suite: s.Suite, SchemaVersion: s.SchemaVersion, Profile: s.Profile, Digest: report.Digest(scenarioJSON),
			Case: r.Case, SwitchedOff: s.SwitchedOff(), Allowed: s.Allowed(),
		},
		Environment:      report.Environment{Runner: string(r.Runner), Isolation: "docker-container", Image: platform.Image},
		ObserverCoverage: uncovered(s.Observers.ByName()), CheckCoverage: uncovered(s.Checks.ByName()),
		ReproductionCommand: p.Command(l.matrix()),
	}
	made.DSH.UpgradeFrom = string(p.UpgradeFrom)
	if r.alone && l.dir() == "." {
		made.RunID, made.StartedAt = r.ID, r.Started.UTC()
	}
	if r.Runner == Local {
		made.Environment.Isolation, made.Environment.UnsafeLocal = "unsafe-local", true
	}
	if subject := p.Subject; subject != nil {
		made.Subject.Input, made.Subject.Kind = subject.Input, cmp.Or(subject.Kind, wire.Directory)
		for _, source := range p.sources() {
			made.Subject.Mutable = made.Subject.Mutable || source.Mutable
		}
		if m := subject.Manifest; m != nil {
			made.Subject.PackageName, made.Subject.PackageVersion, made.Subject.NodeRange = m.Name, m.Version, string(m.NodeRange())
		}
	}
	return made, scenarioJSON
}

// describeName says what is known of a host before it is installed.
func (r *run) describeName(name HostName) report.Host {
	if name == "" || name.Form() == wire.HostRelease {
		return report.Host{Version: string(name), Resolution: string(r.HostResolution)}
	}
	return report.Host{Version: string(name), Source: string(name)}
}

// storedScenario is sanitised like all evidence, since an author may have put a secret in it after all.
func (r *run) storedScenario(s *scenario.Scenario) []byte {
	// Reports hold the digest of this text, so the escapes are part of the format.
	text, _ := json.Marshal(s, json.Deterministic(true), jsontext.WithIndent("  "),
		jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true)) // it came from JSON
	return []byte(redact.New(r.settings.Secrets()...).Clean(string(text)) + "\n")
}

func uncovered(modes map[string]scenario.Mode) map[string]report.Coverage {
	all := map[string]report.Coverage{}
	for name, mode := range modes {
		all[name] = report.Uncovered(string(mode))
	}
	return all
}

func skipUpTo(r *report.Report, count int, why string) {
	for now := time.Now().UTC(); len(r.Stages) < count; {
		r.Stages = append(r.Stages, report.Stage{ID: report.StageOrder[len(r.Stages)], Status: report.StatusSkipped, StartedAt: now, EndedAt: now, Summary: why})
	}
}

func skipRemaining(r *report.Report, why string) { skipUpTo(r, len(report.StageOrder), why) }

// keepOnlySaved drops the mention of any file that is not on disk.
func keepOnlySaved(r *report.Report) {
	saved := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(r.Artifacts, name) })
	}
	for i := range r.Stages {
		stage := &r.Stages[i]
		if stage.ID == report.InstallDSH {
			stage.Artifacts = append(stage.Artifacts, hostLockFile)
		}
		stage.Artifacts = saved(stage.Artifacts)
		slices.Sort(stage.Artifacts)
		for j := range stage.Assertions {
			stage.Assertions[j].Evidence = saved(stage.Assertions[j].Evidence)
		}
	}
	for i := range r.Findings {
		r.Findings[i].Evidence = saved(r.Findings[i].Evidence)
	}
}
