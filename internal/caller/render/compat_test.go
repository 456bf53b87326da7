package render_test

import (
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestComparison_SaysWhereAndWhatToDeclare(t *testing.T) {
	r := passedReport()
	r.Compat = &report.Compat{
		Declared: []string{"^1.0.0"}, Range: "1.0.0",
		Hosts: []report.CompatHost{
			{Name: "0.9.0", Outcome: report.Untried},
			{Name: "1.0.0", Declared: true, Outcome: report.Works},
			{Name: "1.1.0", Declared: true, Outcome: report.PassedOver, Cause: "It does not install."},
			{Name: "2.0.0", Outcome: report.Fails, Code: report.BootFailed, Cause: "It threw."},
		},
		Breaks: []report.Break{{Works: "1.0.0", Fails: "2.0.0", Newer: true, Gone: []report.HostAPI{{Kind: report.Service, Name: "notes"}}}},
	}
	for host, verdict := range map[string]report.Verdict{"1.0.0": report.Passed, "1.1.0": report.InfrastructureError, "2.0.0": report.Failed} {
		r.Legs = append(r.Legs, report.Leg{Axes: report.Axes{DSH: host}, Verdict: verdict})
	}
	for _, out := range []string{plain.of(t, r), markdown.of(t, r)} {
		for _, want := range []string{
			"0.9.0", "1.1.0: It does not install.", "on 2.0.0, after working on 1.0.0; the declared range leaves 2.0.0 out",
			"It threw.", "2.0.0 lacks the service notes", `"engines": {"dsh": "1.0.0"}`,
		} {
			if !strings.Contains(out, want) {
				t.Errorf("%q is not in:\n%s", want, out)
			}
		}
	}
	if out := junit.of(t, r); !strings.Contains(out, `failures="0" errors="0"`) {
		t.Errorf("a host that does not decide the verdict fails the suite:\n%s", out)
	}
}
