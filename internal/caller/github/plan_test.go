package github

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestPlan_InputsBecomeArguments(t *testing.T) {
	r := newRunner(t, map[string]string{
		"plugin": "--help", "dsh-version": "1.0.0, latest", "config": "my file.yaml", "allow-user-namespaces": "True",
		"node-version": "22, 26", "build": "none",
		"args-json": `["--expect-tool", "a b", "--output", "out"]`,
	})
	r.action(0)
	want := []string{
		"--expect-tool", "a b", "--dsh=1.0.0", "--dsh=latest", "--node=22", "--node=26", "--build=none", "--config=my file.yaml", "--allow-user-namespaces",
		"--output=" + filepath.Join(r.env["GITHUB_WORKSPACE"], "out"), "--", "--help",
	}
	wantEqual(t, "calls", fmt.Sprintf("%q", r.calls), fmt.Sprintf("%q", [][]string{append([]string{"prepare", "--key"}, want...), want}))
	wantEqual(t, "cache key", r.outputs()["cache-key"], "dsh-testkit-host-key")
}

func TestPlan_CompatSavesNoCache(t *testing.T) {
	r := newRunner(t, map[string]string{"compat": "true", "dsh-version": "pypi:latest", "args": "--all", "output": "out"})
	r.action(0)
	want := []string{"compat", "--all", "--dsh=pypi:latest", "--output=" + filepath.Join(r.env["GITHUB_WORKSPACE"], "out")}
	wantEqual(t, "calls", fmt.Sprintf("%q", r.calls), fmt.Sprintf("%q", [][]string{want}))
	wantEqual(t, "cache key", r.outputs()["cache-key"], "")
}

func TestPlan_BadInputIsExplainedAndRunsNothing(t *testing.T) {
	for says, inputs := range map[string]map[string]string{
		"both set":                {"args": "--json", "args-json": `["--json"]`},
		"JSON array":              {"args-json": `[1]`},
		"the input plugin":        {"args": "-- x"},
		"set twice":               {"args": "--output=a", "output": "b"},
		"needs a directory":       {"args": "--output"},
		"one plain path":          {"output": "a\n::error::b"},
		"with none of *?[":        {"output": "/*"},
		"artifact-name":           {"artifact-name": "a/b"},
		"check-name":              {"check-name": "a\rb"},
		"artifact-retention-days": {"artifact-retention-days": "a week"},
		"timeout-minutes is":      {"timeout-minutes": "0"},
		"from-run-id is":          {"from-run-id": "0"},
		"tests nothing":           {"from-run-id": "7", "plugin": "."},
	} {
		t.Run(says, func(t *testing.T) {
			r := newRunner(t, inputs)
			r.action(2)
			r.wantCommand("error", says)
			wantPhrases(t, r.file("GITHUB_STEP_SUMMARY"), says)
			wantEqual(t, "verdict", r.outputs()["verdict"], "invalid")
			wantEqual(t, "uses of the CLI", len(r.calls), 0)
		})
	}
}

func TestPlan_SwitchesAreOnlyTrueForTrue(t *testing.T) {
	r := newRunner(t, map[string]string{"publish-junit-check": "yes", "cache": "false", "upload-artifact": "false"})
	r.action(0)
	r.wantCommand("warning", "publish-junit-check")
	wantEqual(t, "requests", r.api.Requests(), "[]")
	wantEqual(t, "cache key and artifact", r.outputs()["cache-key"]+r.outputs()["artifact-name"], "")
}

func TestNames_DifferByLegAndStep(t *testing.T) {
	long := strings.Repeat("語", 200)
	checks, labels := map[string]bool{}, map[string]bool{}
	matrices := []string{"null", `{"dsh": "1.0"}`, `{"dsh": "1.1"}`, `{"dsh": {"v": ["a/b"]}}`, `{"a": "` + long + `1"}`, `{"a": "` + long + `2"}`}
	for _, matrix := range matrices {
		j := newJob(Deps{Getenv: func(name string) string {
			return map[string]string{"GITHUB_JOB": "test", "DSH_TESTKIT_MATRIX": matrix}[name]
		}})
		for use := 1; use <= 2; use++ {
			in := inputs{ArtifactName: j.generatedArtifactName(use), CheckName: j.generatedCheckName(use)}
			must(t, in.checkNames())
			if in.ArtifactName == j.generatedArtifactName(use) {
				t.Errorf("a second attempt would upload %s again", in.ArtifactName)
			}
			checks[in.CheckName], labels[artifactLabel(in.ArtifactName)] = true, true
		}
	}
	wantEqual(t, "distinct Checks and artifacts", []int{len(checks), len(labels)}, []int{2 * len(matrices), 2 * len(matrices)})
}

func TestStep_OutsideActionsIsBadUsage(t *testing.T) {
	r := newRunner(t, nil)
	delete(r.env, "GITHUB_OUTPUT")
	wantEqual(t, "exit code", r.step("plan"), 2)
}

func TestPlan_TheStepsShareOneTimeLimit(t *testing.T) {
	r := newRunner(t, map[string]string{"timeout-minutes": "10"})
	r.reports(reportWith(report.TimeLimitReached.Errorf("Stopped.")))
	earliest := time.Now().Add(10 * time.Minute)
	r.action(3)
	for i, deadline := range r.deadlines {
		if !deadline.Equal(r.deadlines[0]) || deadline.Before(earliest) || deadline.After(time.Now().Add(10*time.Minute)) {
			t.Errorf("%q has the deadline %s", r.calls[i], deadline)
		}
	}
	wantEqual(t, "uses of the CLI", len(r.deadlines), 2)
	wantPhrases(t, r.file("GITHUB_STEP_SUMMARY"), string(report.TimeLimitReached))
	wantPhrases(t, r.outputs()["artifact-name"], "dsh-testkit-test--")
}
