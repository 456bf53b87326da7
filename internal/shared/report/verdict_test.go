package report

import "testing"

func TestWorse_Precedence(t *testing.T) {
	for _, worst := range []Verdict{InfrastructureError, "unknown"} {
		order := []Verdict{worst, Invalid, Failed, Flaky, Unsupported, Passed}
		for i, worse := range order {
			if want := []int{3, 2, 1, 5, 4, 0}[i]; worse.ExitCode() != want {
				t.Errorf("%s exits %d, want %d", worse, worse.ExitCode(), want)
			}
			for _, better := range order[i:] {
				if Worse(worse, better) != worse || Worse(better, worse) != worse {
					t.Errorf("%s does not outrank %s", worse, better)
				}
			}
		}
	}
}

func TestVerdictOf_FindingsInAnyOrderOrStage(t *testing.T) {
	warning, gap, plugins, machines := ResidueLeft.Warnf("w"), CoverageMissing.Errorf("g"), BootTimeout.Errorf("p"), HostBroken.Errorf("m")
	for want, pair := range map[Verdict][2]Finding{
		Passed: {warning, warning}, Unsupported: {gap, warning}, Failed: {plugins, gap}, InfrastructureError: {machines, plugins},
	} {
		for first := range 2 {
			for second := range 2 {
				stages := []Stage{{Status: StatusPassed}, {Status: StatusPassed}, {Status: StatusSkipped}}
				stages[0].Add(pair[first])
				stages[second].Add(pair[1-first])
				if got := VerdictOf(stages); got != want {
					t.Errorf("%+v gives %s, want %s", stages, got, want)
				}
			}
		}
	}
	if got := VerdictOf([]Stage{{}}); got != InfrastructureError {
		t.Errorf("a stage with no status gives %s", got)
	}
}

func TestSemanticDigest_StatusesAndCodesOnly(t *testing.T) {
	digest := func(status Status, findings ...Finding) string {
		return (&Report{Stages: []Stage{{ID: Boot, Status: status}}, Findings: findings}).SemanticDigest()
	}
	base := digest(StatusFailed, BootFailed.Errorf("pid 1"), ResidueLeft.Errorf("a"))
	if base != digest(StatusFailed, ResidueLeft.Errorf("b"), ResidueLeft.Errorf("c"), BootFailed.Errorf("pid 2")) {
		t.Error("messages, order or counts change it")
	}
	if base == digest(StatusFailed, BootFailed.Errorf("a")) || base == digest(StatusPassed, BootFailed.Errorf("a"), ResidueLeft.Errorf("a")) {
		t.Error("a code or a status does not change it")
	}
}

func TestMatches_OnlyWhatCanBeAllowed(t *testing.T) {
	leak := ToggleLeak.Errorf("a route leaks").At(Position{"index.js", 3})
	for text, want := range map[string]bool{"": true, "route": true, "index.js:3": true, "timer": false} {
		if got := leak.Matches(string(ToggleLeak), text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
	if leak.Matches(string(ResidueLeft), "") || BootFailed.Errorf("a").Matches(string(BootFailed), "") {
		t.Error("another code, or a blocking one, is allowed")
	}
}
