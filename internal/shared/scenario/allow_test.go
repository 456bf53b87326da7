package scenario

import (
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestAllow_Apply(t *testing.T) {
	allow := Allow{Findings: []Allowance{
		{Code: string(report.BootFailed), Reason: "never"},
		{Code: string(report.ToggleLeak), Match: "timer", Reason: "a known timer"},
		{Code: string(report.ToggleLeak), Match: "server.js:4", Reason: "a known server"},
	}}
	for _, test := range []struct {
		finding  report.Finding
		used     int
		severity report.Severity
		message  string
	}{
		{report.ToggleLeak.Errorf("A timer stays."), 1, report.Warning, "A timer stays. (Allowed: a known timer)"},
		{report.ToggleLeak.Errorf("It stays.").At(report.Position{File: "server.js", Line: 4}), 2, report.Warning, "It stays. (Allowed: a known server)"},
		{report.ToggleLeak.Errorf("A route stays."), -1, report.Error, "A route stays."},
		{report.BootFailed.Errorf("It threw."), -1, report.Error, "It threw."},
	} {
		if got, used := allow.Apply(test.finding); used != test.used || got.Severity != test.severity || got.Message != test.message {
			t.Errorf("%q gave the %s %q by allowance %d", test.finding.Message, got.Severity, got.Message, used)
		}
	}
}
