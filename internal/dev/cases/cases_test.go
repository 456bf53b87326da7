package cases

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func parse(header string) (Case, error) {
	return Parse("sample", txtar.Parse([]byte("A sentence: with a colon.\n\n"+header+"\n")))
}

func TestParse_RefusesAHeaderThatPinsTooLittle(t *testing.T) {
	for header, want := range map[string]string{
		"says: x":                    "needs one `exit`",
		"exit: 1\nstage: boot":       "needs `code`",
		"exit: 3":                    "needs `code`",
		"exit: 1\ncode: boot.failed": "needs `stage`",
		"exit: 2":                    "needs `says`",
		"exit: 0\ncode: boot.faild":  "no code boot.faild",
		"exit: 0\nsay: x":            `unknown key "say"`,
	} {
		if _, err := parse(header); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", header, err, want)
		}
	}
}

func TestMismatches_NameEachKey(t *testing.T) {
	c, err := parse("exit: 1\nstage: boot register\ncode: boot.failed\nat: index.js:2\nsays: It Threw")
	if err != nil {
		t.Fatal(err)
	}
	failed := func(stage report.StageID, finding report.Finding) *report.Report {
		return &report.Report{Stages: []report.Stage{{ID: stage, Status: report.StatusFailed}}, Findings: []report.Finding{finding}}
	}
	right := failed(report.Boot, report.BootFailed.Errorf("").At(report.Position{File: "index.js", Line: 2}))
	if got := c.Mismatches(1, right, "it threw"); got != nil {
		t.Errorf("got %q", got)
	}
	if got := c.Mismatches(3, failed(report.Exercise, report.HostCrashed.Errorf("")), ""); len(got) != 6 {
		t.Errorf("got %q", got)
	}
	if got := c.Mismatches(1, nil, "it threw"); !slices.Contains(got, "no finding has the code boot.failed") {
		t.Errorf("without a report: %q", got)
	}
	if got := (Case{}).Mismatches(0, right, ""); len(got) != 1 {
		t.Errorf("a sound plugin with a finding: %q", got)
	}
}
