package github

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/github/githubtest"
)

func newRelay(t *testing.T, conclusion string) *runner {
	t.Helper()
	r := newRunner(t, map[string]string{"from-run-id": "55", "publish-junit-check": "true"})
	r.event(fmt.Sprintf(`{"workflow_run": {"id": 55, "head_sha": %q, "conclusion": %q}}`, headSHA, conclusion))
	return r
}

func zipOf(t *testing.T, name, content string) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	file, err := archive.Create(name)
	must(t, err)
	_, err = io.WriteString(file, content)
	must(t, err)
	must(t, archive.Close())
	return out.Bytes()
}

func reportZip(t *testing.T, errors int) []byte {
	t.Helper()
	return zipOf(t, "report.json", encode(t, reportWith(locatedErrors(errors)...)))
}

func TestRelay_PublishesAClaimOnTheEventsCommit(t *testing.T) {
	r := newRelay(t, "failure")
	r.api.AddArtifact("coverage", nil)
	r.api.AddArtifact("dsh-testkit-required-build", reportZip(t, 2))
	r.action(0)
	c := r.onlyCheck()
	wantEqual(t, "check", []any{c.Name, c.HeadSHA, c.Conclusion, len(c.Annotations)}, []any{relayedCheckName, headSHA, "failure", 2})
	wantPhrases(t, c.Summary, "no proof", "/runs/55")
	wantEqual(t, "verdict", r.outputs()["verdict"], "failed")
	wantEqual(t, "uses of the CLI", len(r.calls), 0)
}

func TestRelay_AsksForTheCommitOfARunThatIsNotTheEvents(t *testing.T) {
	r := newRelay(t, "success")
	r.env["INPUT_FROM_RUN_ID"], r.env["INPUT_ARTIFACT_NAME"] = "56", "mine"
	r.api.AddArtifact("dsh-testkit-other", reportZip(t, 1))
	r.api.AddArtifact("mine", reportZip(t, 0))
	r.action(0)
	wantEqual(t, "check", r.onlyCheck().HeadSHA+r.onlyCheck().Conclusion, githubtest.RunSHA+"success")
}

func TestRelay_EachLegGetsACheckFromItsLastAttempt(t *testing.T) {
	r := newRelay(t, "success")
	for i, name := range []string{"a--aaaaaaaa", "b--bbbbbbbb", "c--cccccccc", "a--dddddddd"} {
		r.api.AddArtifact(artifactPrefix+name, reportZip(t, 3-i))
	}
	r.action(0)
	var got []string
	for _, c := range r.api.Checks() {
		got = append(got, strings.TrimPrefix(c.Name, relayedCheckName+" / ")+"="+c.Conclusion)
	}
	wantEqual(t, "Checks", got, "[a=success b=failure c=failure]")
}

func TestRelay_RefusesABadArtifact(t *testing.T) {
	for says, content := range map[string][]byte{
		"not a valid zip":      []byte("text"),
		"holds no report.json": zipOf(t, "logs/report.json", "{}"),
		"not a report":         zipOf(t, "report.json", "\n::error::x"),
		"unknown verdict":      zipOf(t, "report.json", `{"schemaVersion": 1, "verdict": "##[error]"}`),
		"larger than 8 MiB":    zipOf(t, "report.json", strings.Repeat(" ", maxRelayedReportBytes+1)),
	} {
		t.Run(says, func(t *testing.T) {
			r := newRelay(t, "success")
			r.api.AddArtifact("dsh-testkit-x", content)
			r.action(3)
			r.wantCommand("error", says)
			wantEqual(t, "Checks", len(r.api.Checks()), 0)
			wantEqual(t, "has a legacy command", strings.Contains(r.log.String(), "##["), false)
		})
	}
}

func TestRelay_FailsWhenItCannotPublish(t *testing.T) {
	for says, arrange := range map[string]func(*testing.T, *githubtest.Server){
		"no artifact named": func(*testing.T, *githubtest.Server) {},
		"actions: read":     func(_ *testing.T, api *githubtest.Server) { api.Fail(http.MethodGet, githubtest.Forbidden) },
		"checks: write": func(t *testing.T, api *githubtest.Server) {
			api.AddArtifact("dsh-testkit-x", reportZip(t, 0))
			api.Fail(http.MethodPost, githubtest.Forbidden)
		},
		"the limit is 25": func(_ *testing.T, api *githubtest.Server) {
			for i := range maxRelayedArtifacts + 1 {
				api.AddArtifact(fmt.Sprint(artifactPrefix, i), nil)
			}
		},
	} {
		t.Run(says, func(t *testing.T) {
			r := newRelay(t, "failure")
			arrange(t, r.api)
			r.action(3)
			r.wantCommand("error", says)
		})
	}
}

func TestRelay_ACancelledRunIsNoError(t *testing.T) {
	r := newRelay(t, "cancelled")
	r.action(0)
	r.wantCommand("notice", "nothing to publish")
}

func TestRelay_WritesNothingUnlessAsked(t *testing.T) {
	r := newRelay(t, "success")
	delete(r.env, "INPUT_PUBLISH_JUNIT_CHECK")
	r.api.AddArtifact("dsh-testkit-x", reportZip(t, 1))
	r.action(0)
	wantEqual(t, "requests", r.api.Requests(), "[GET GET]")
	wantPhrases(t, r.file("GITHUB_STEP_SUMMARY"), "no proof", "boot.failed")
}
