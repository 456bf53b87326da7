package judge_test

import (
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func TestInterruptions_BlameThePluginOnlyForItsOwn(t *testing.T) {
	for kind, want := range map[facts.InterruptionKind]struct {
		code    report.Code
		verdict report.Verdict
	}{
		facts.HostEnded:       {report.HostCrashed, report.Failed},
		facts.HostSilent:      {report.HostUnresponsive, report.Failed},
		facts.CommandTimedOut: {report.RunTimeout, report.Failed},
		facts.AttemptTimedOut: {report.RunTimeout, report.Failed},
		facts.OutputFlooded:   {report.OutputFlood, report.Failed},
		facts.ProbeDetached:   {report.ProbeDetached, report.Unsupported},
		facts.RegistryFailed:  {report.RegistryUnavailable, report.InfrastructureError},
		facts.WorkerFailed:    {report.InternalError, report.InfrastructureError},
	} {
		t.Run(string(kind), func(t *testing.T) {
			cut := replay.Missed(judge.Turn, &facts.Interruption{Kind: kind, Ending: &facts.Ending{Code: 1}})
			replay.NewScript("sample").Then(cut).Play(t).Has(want.code).Is(want.verdict)
		})
	}
}

func TestBaseline_TurnsItsOwnFailuresIntoGaps(t *testing.T) {
	broken, unwanted := replay.Saw(judge.Turn, facts.Call{Refusal: boom}), replay.Missed(judge.Turn, nil)
	companions := replay.Packed(facts.Companions, replay.NewPlugin("other"))
	rerouted := replay.Saw(judge.Turn, facts.Call{EndingFailures: []facts.Failure{{Cause: facts.Cause{Kind: facts.ModelUnavailable}}}})
	requires := func(s *replay.Script) { s.Scenario.Checks.Turn = scenario.Required }
	needsSessions := func(s *replay.Script) { s.Scenario.Checks.Sessions = scenario.Required }
	play(t, map[string]rule{
		"the control":               {[]replay.Step{broken.By(facts.Control), unwanted}, report.CoverageMissing, "even for a bundle that does nothing", nil},
		"the control's tool":        {[]replay.Step{replay.Saw(judge.Turn, facts.Call{Tool: "ls"}).By(facts.Control), unwanted}, report.CoverageMissing, "ls does not answer", nil},
		"the control, switched off": {[]replay.Step{broken.By(facts.Control), unwanted}, "", "", func(s *replay.Script) { s.Scenario.Checks.Turn = scenario.Off }},
		"a companion":               {[]replay.Step{companions, broken.By(facts.Companions), unwanted}, "", "", nil},
		"a companion, required":     {[]replay.Step{companions, broken.By(facts.Companions), unwanted}, report.CoverageMissing, "companions alone", requires},
		"a real model":              {[]replay.Step{rerouted}, report.CoverageMissing, "needs a key", requires},
		"no session to open":        {saw(judge.Sessions, facts.Sessions{}, rerouted), report.CoverageMissing, "no agent turn completed", needsSessions},
		"a companion's session":     {saw(judge.Sessions, facts.Sessions{Opened: []facts.OpenedSession{{By: facts.Companions, Refusal: boom}}}), report.CoverageMissing, "companions alone", needsSessions},
		"a companion's canary":      {saw(judge.Canary, facts.Canary{WithoutSubject: true, Logs: []string{"logs/a"}}), "", "", nil},
	})
}

func TestOldVersion_IsNeverChargedToTheNewOne(t *testing.T) {
	old := replay.Packed(facts.OldVersion, replay.NewPlugin("sample"))
	crash := replay.Saw(judge.Boot, facts.Boot{Ending: &facts.Ending{Fatal: boom}}).By(facts.OldVersion)
	replay.NewScript("sample").Then(old, crash).Play(t).Has(report.OldVersionBroken, "boom").Is(report.Passed)

	uninstallable := replay.Saw(judge.Install, []facts.Install{{}}).By(facts.OldVersion).In(report.InstallPlugin)
	outage := replay.Missed(judge.Boot, &facts.Interruption{Kind: facts.RegistryFailed}).By(facts.OldVersion)
	play(t, map[string]rule{
		"does not install": {[]replay.Step{old, uninstallable}, report.OldVersionUnusable, "fails by itself", nil},
		"the machinery":    {[]replay.Step{old, outage}, report.RegistryUnavailable, "", nil},
		"its files":        {saw(judge.Residue, facts.Files{Entries: []facts.Entry{{Name: "home/a", ByOldVersion: true}}}, old), report.OldVersionBroken, "leaves home/a", nil},
	})
}

func TestCircumstances(t *testing.T) {
	full := replay.Missed(judge.Bundles, &facts.Interruption{Kind: facts.CommandTimedOut}).In(report.Package)
	full.Exhausted = "disk"
	refused := facts.Network{Contacts: []facts.Contact{{Host: "api.example.test", Running: true, Refused: true}}}
	play(t, map[string]rule{
		"packing fills the disk": {[]replay.Step{full}, report.ContainerUnfit, "Packing used up the container's disk", nil},
		"allowed and refused": {saw(judge.Network, refused, replay.Saw(judge.Install, []facts.Install{{Listed: true}})), report.NetworkRefused, "is in allow.network",
			func(s *replay.Script) { s.Scenario.Allow.Network = []string{"api.example.test"} }},
		"the local runner": {saw(judge.Network, refused), report.CoverageMissing, "does not confine",
			func(s *replay.Script) { s.Isolated, s.Scenario.Observers.Network = false, scenario.Required }},
	})
}

func TestJudge_RefusesFactsThatItCannotRead(t *testing.T) {
	for _, record := range []facts.Record{{Role: facts.Subject, Check: "unknown"}, {Role: facts.Subject, Check: judge.Ports.Name, Seen: []byte("1")}} {
		if _, err := judge.NewAttempt(facts.Setting{}, []facts.Record{record}, nil); err == nil {
			t.Errorf("%+v is accepted", record)
		}
	}
}
