//go:build e2e

package action

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/github/githubtest"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// TestAction_PassesColdThenFromTheCache comes first, so that the others find the cache that it fills.
func TestAction_PassesColdThenFromTheCache(t *testing.T) {
	hello := inputs{"plugin": "hello-plugin", "dsh-version": host}
	j := newJob(t)
	must(t, os.RemoveAll(j.cache))
	cold := j.run(hello)
	cold.wantEnd(report.Passed)
	wantInOrder(t, cold.log, "Verified "+assetName, "installing the host", "cache saved", "Run the scenario")
	wantNone(t, cold.log, "cache restored", "Building dsh-test")
	wantEqual(t, "binary", cold.uploaded(0).TestkitVersion, version)
	wantEqual(t, "isolation", cold.uploaded(0).Environment.Isolation, "docker-container")
	wantEqual(t, "API requests", cold.api.Requests(), "[]")
	wantEqual(t, "errors", cold.commands("error"), "[]")
	for _, name := range []string{"report", "output", "artifact-name", "artifact-id", "artifact-url", "artifact-digest"} {
		if cold.outputs[0][name] == "" {
			t.Errorf("the output %s is empty", name)
		}
	}

	warm := newJob(t).run(hello)
	warm.wantEnd(report.Passed)
	wantInOrder(t, warm.log, "cache restored")
	wantNone(t, warm.log, "installing the host", "cache saved")
}

func TestAction_FailureIsAnnotatedUploadedAndRelayed(t *testing.T) {
	r := newJob(t).run(inputs{"plugin": "broken", "dsh-version": host})
	r.wantEnd(report.Failed)
	annotation := r.only("error")
	wantEqual(t, "place", annotation.Properties["file"]+":"+annotation.Properties["line"], "broken/index.js:2")
	wantInOrder(t, annotation.Raw, "the plugin is broken", "Fix: ")
	wantInOrder(t, r.only("summary").Content, "failed", "the plugin is broken", "**Fix:**", "### Stages", "### Coverage")
	wantEqual(t, "uploaded verdict", r.uploaded(0).Verdict, report.Failed)
	wantEqual(t, "API requests", r.api.Requests(), "[]")
	artifact := filepath.Join("artifacts", r.outputs[0]["artifact-name"])
	wantInOrder(t, r.read(filepath.Join(artifact, "junit.xml")), "<failure")

	relay := newJob(t)
	relay.api.AddArtifact(r.outputs[0]["artifact-name"], zipOf(t, os.DirFS(r.path(artifact))))
	relay.eventName, relay.event = "workflow_run", fmt.Sprintf(`{"workflow_run": {"id": 55, "head_sha": %q}}`, headSHA)
	relayed := relay.run(inputs{"from-run-id": "55", "publish-junit-check": "true"})
	wantEqual(t, "success and verdict", []any{relayed.succeeded, relayed.outputs[0]["verdict"]}, []any{true, "failed"})
	wantNone(t, relayed.log, "Run the scenario")
	check := relayed.onlyCheck()
	wantEqual(t, "check", []any{check.HeadSHA, check.Conclusion, len(check.Annotations)}, []any{headSHA, "failure", 1})
}

func TestAction_CheckTakesOverFiftyAnnotations(t *testing.T) {
	const missing = 60
	scenario := "schemaVersion: 1\nexpect:\n  tools:\n"
	for i := range missing {
		scenario += fmt.Sprintf("    - absent_%d\n", i)
	}
	j := newJob(t)
	j.write("workspace/many.yaml", scenario)
	r := j.run(inputs{"plugin": "hello-plugin", "dsh-version": host, "config": "many.yaml", "publish-junit-check": "true"})
	r.wantEnd(report.Failed)
	check := r.onlyCheck()
	wantEqual(t, "API requests", r.api.Requests(), "[POST PATCH]")
	wantEqual(t, "check", []any{check.HeadSHA, check.Conclusion, len(check.Annotations)}, []any{headSHA, "failure", missing})
	wantEqual(t, "check-url", r.outputs[0]["check-url"], r.api.URL+"/checks/1")
	wantEqual(t, "annotations in the log", len(r.commands("error")), 9)
}

func TestAction_ForksRefusedCheckKeepsThePass(t *testing.T) {
	j := newJob(t)
	j.pullRequestFrom("stranger/plugin")
	j.api.Fail(http.MethodPost, githubtest.Forbidden)
	r := j.run(inputs{"plugin": "hello-plugin", "dsh-version": host, "publish-junit-check": "true"})
	r.wantEnd(report.Passed)
	wantInOrder(t, r.only("warning").Raw, "fork", "from-run-id")
	wantEqual(t, "API requests", r.api.Requests(), "[POST]")
}

func TestAction_TamperedDownloadStopsTheJob(t *testing.T) {
	j := newJob(t)
	j.archive = append(slices.Clone(j.archive), 0)
	r := j.run(inputs{"plugin": "hello-plugin"})
	r.wantEnd(report.InfrastructureError)
	wantInOrder(t, r.only("error").Raw, "Refusing", "SHA-256")
	wantNone(t, r.log, "Building dsh-test", "Read the inputs")
}

func TestAction_BuildsAChangedTreeFromSource(t *testing.T) {
	j := newJob(t)
	must(t, copyInto(j.path("tree"), j.tree, "."))
	j.tree = j.path("tree")
	j.write("tree/cmd/dsh-test/branch.go", "package main\n")
	// Another binary has another cache key. A host that is already on the disk saves installing it again.
	j.machineCache = j.path("kept")
	_, err := shell(j.dir, `
		mkdir -p kept/docker/prepared
		shopt -s nullglob
		for entry in "$1"/*; do cp -Rp "$entry/." kept/docker/prepared; done`, j.cache)
	must(t, err)
	r := j.run(inputs{"plugin": "hello-plugin", "dsh-version": host, "cache": "false"})
	wantNone(t, r.log, "cache restored", "cache saved")
	r.wantEnd(report.Passed)
	wantInOrder(t, r.log, "differs from release", "Building dsh-test from source")
	wantInOrder(t, r.uploaded(0).TestkitVersion, "source")
	wantEqual(t, "the job's tools", r.read("tools-after"), r.read("tools-before"))
}

func TestAction_WithNoAssetBuildsAndExplainsBadInput(t *testing.T) {
	j := newJob(t)
	j.archive = nil
	j.write("workspace/bad.yaml", "schemaVersion: 1\nexpect:\n  tols: []\n")
	r := j.run(inputs{"plugin": "hello-plugin", "config": "bad.yaml"})
	r.wantEnd(report.Invalid)
	wantInOrder(t, r.log, "Could not download", "Building dsh-test from source")
	annotation := r.only("error")
	wantEqual(t, "place", annotation.Properties["file"]+":"+annotation.Properties["line"], "bad.yaml:3")
	wantInOrder(t, annotation.Raw, "tols")
}

func TestAction_TwoUsesInOneJobStayApart(t *testing.T) {
	r := newJob(t).run(
		inputs{"plugin": "broken", "dsh-version": host, "publish-junit-check": "true"},
		inputs{"plugin": "hello-plugin", "dsh-version": host, "publish-junit-check": "true"})
	r.wantEnd(report.Failed)
	wantEqual(t, "second exit code", r.outputs[1]["exit-code"], 0)
	wantEqual(t, "uploads", []report.Verdict{r.uploaded(0).Verdict, r.uploaded(1).Verdict}, "[failed passed]")
	var checks []string
	for _, check := range r.api.Checks() {
		checks = append(checks, check.Name+": "+check.Conclusion)
	}
	wantEqual(t, "Checks", checks, []string{"DSH Testkit / CI / test: failure", "DSH Testkit / CI / test #2: success"})
}

func TestAction_PluginsWorkflowCommandsHaveNoEffect(t *testing.T) {
	r := newJob(t).run(inputs{"plugin": "noisy", "dsh-version": host})
	r.wantEnd(report.Failed)
	wantInOrder(t, r.only("error").Raw, "noise", "forged")
	wantEqual(t, "commands", slices.Concat(r.commands("warning"), r.commands("add-mask")), "[]")
	// act also logs the commands that it ignores while they are stopped, so none of the plugin's even looked like one.
	for _, entry := range r.entries {
		if entry.Command != "error" && strings.Contains(entry.Raw, "forged") {
			t.Errorf("act read a command: %q", entry.Raw)
		}
	}
	// The real runner obeys this form anywhere in a line, which act does not.
	wantNone(t, r.log, "##[")
	summary := r.only("summary").Content
	prose, _, _ := strings.Cut(summary, "```")
	wantInOrder(t, prose, "&lt;img", "`@octocat`")
}
