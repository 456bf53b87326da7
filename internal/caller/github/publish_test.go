package github

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/caller/github/githubtest"
	"github.com/org/dsh-testkit/internal/shared/report"
)

var (
	withCheck  = map[string]string{"publish-junit-check": "true"}
	badGateway = githubtest.Fault{Status: http.StatusBadGateway}
)

func TestPublish_BatchesAnnotationsOnTheHeadCommit(t *testing.T) {
	r := newRunner(t, withCheck)
	r.pullRequestFrom(githubtest.Repository)
	findings := append(locatedErrors(120), report.BootFailed.Errorf("no file"))
	for i := range findings {
		findings[i].Fix = strings.Repeat("語", 2000)
	}
	r.reports(reportWith(findings...))
	r.action(1)
	c := r.onlyCheck()
	wantEqual(t, "requests", r.api.Requests(), "[POST PATCH PATCH]")
	wantEqual(t, "check", []any{c.Name, c.HeadSHA, c.Status, c.Conclusion, len(c.Annotations)},
		[]any{"DSH Testkit / CI / test", headSHA, "completed", "failure", 120})
	wantPhrases(t, c.Summary, "1 test, 0 passed, 1 failed", "/acme/plugin/actions/runs/7")
	wantEqual(t, "check-url", r.outputs()["check-url"], r.api.URL+"/checks/1")
}

func TestPublish_OnlyAPassIsASuccess(t *testing.T) {
	for _, verdict := range report.Verdicts {
		t.Run(string(verdict), func(t *testing.T) {
			r := newRunner(t, withCheck)
			result := reportWith()
			result.Verdict = verdict
			r.reports(result)
			r.action(verdict.ExitCode())
			wantEqual(t, "success", r.onlyCheck().Conclusion == "success", verdict == report.Passed)
			wantEqual(t, "annotated", len(r.commands("error")) == 1, verdict != report.Passed)
			wantEqual(t, "commit", r.onlyCheck().HeadSHA, mergeSHA)
		})
	}
}

func TestPublish_ARunWithoutAReportStillGetsItsCheck(t *testing.T) {
	r := newRunner(t, withCheck)
	r.cli = func(_ string, _, stderr io.Writer) int {
		_, _ = io.WriteString(stderr, "dsh-test: no engine\n")
		return 3
	}
	r.action(3)
	wantPhrases(t, r.onlyCheck().Conclusion+r.onlyCheck().Text, "failure", "no engine")
}

func TestPublish_ReadOnlyTokenWarnsAndKeepsTheVerdict(t *testing.T) {
	for says, c := range map[string]struct{ from, actor string }{
		"from a fork":   {"stranger/plugin", "stranger"},
		"Dependabot":    {githubtest.Repository, "dependabot[bot]"},
		"checks: write": {githubtest.Repository, "maintainer"},
	} {
		t.Run(says, func(t *testing.T) {
			r := newRunner(t, withCheck)
			r.pullRequestFrom(c.from)
			r.env["GITHUB_ACTOR"] = c.actor
			r.api.Fail(http.MethodPost, githubtest.Forbidden)
			r.action(0)
			r.wantCommand("warning", says)
			wantEqual(t, "requests", r.api.Requests(), "[POST]")
		})
	}
}

func TestPublish_RetriesWithinBounds(t *testing.T) {
	after := func(status int, seconds string) githubtest.Fault {
		return githubtest.Fault{Status: status, Header: map[string]string{"Retry-After": seconds}}
	}
	secondary := githubtest.Fault{Status: http.StatusForbidden, Message: "You have exceeded a secondary rate limit."}
	for name, c := range map[string]struct {
		faults []githubtest.Fault
		waits  string
		checks int
	}{
		"5xx":               {[]githubtest.Fault{badGateway, badGateway}, "[1s 2s]", 1},
		"5xx for good":      {slices.Repeat([]githubtest.Fault{badGateway}, 9), "[1s 2s 4s]", 0},
		"retry-after":       {[]githubtest.Fault{after(429, "7"), after(403, "9")}, "[7s 9s]", 1},
		"too long a wait":   {[]githubtest.Fault{after(429, "3600")}, "[]", 0},
		"no time named":     {[]githubtest.Fault{{Status: 429}, secondary}, "[1m0s 2m0s]", 1},
		"limited for good":  {slices.Repeat([]githubtest.Fault{secondary}, 9), "[1m0s 2m0s]", 0},
		"refused as faulty": {[]githubtest.Fault{{Status: 422}}, "[]", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRunner(t, withCheck)
			r.api.Fail(http.MethodPost, c.faults...)
			r.action(0)
			wantEqual(t, "waits", r.waits, c.waits)
			wantEqual(t, "Checks and warnings", []int{len(r.api.Checks()), len(r.commands("warning"))}, []int{c.checks, 1 - c.checks})
			wantEqual(t, "blames a permission", strings.Contains(r.log.String(), "checks: write"), false)
		})
	}
}

func TestPublish_WaitsForASpentLimitToReset(t *testing.T) {
	r := newRunner(t, withCheck)
	r.api.Fail(http.MethodPost, githubtest.Fault{Status: http.StatusForbidden, Header: map[string]string{
		"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": strconv.FormatInt(time.Now().Unix()+40, 10),
	}})
	r.action(0)
	r.onlyCheck()
	if len(r.waits) != 1 || r.waits[0] < 20*time.Second || r.waits[0] > 41*time.Second {
		t.Errorf("waited %v, want about 40s", r.waits)
	}
}

func TestPublish_ARetriedUpdateAddsNoAnnotationTwice(t *testing.T) {
	r := newRunner(t, withCheck)
	r.reports(reportWith(locatedErrors(120)...))
	r.api.Fail(http.MethodPatch, githubtest.Fault{Status: http.StatusBadGateway, Lands: true}, badGateway)
	r.action(1)
	wantEqual(t, "requests", r.api.Requests(), "[POST PATCH GET PATCH GET PATCH]")
	wantEqual(t, "annotations", len(r.onlyCheck().Annotations), 120)
}

func TestPublish_TheTokenFollowsNoRedirect(t *testing.T) {
	authorization := make(chan string, 1)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusNotFound)
	}))
	defer elsewhere.Close()
	r := newRunner(t, withCheck)
	r.api.Fail(http.MethodPost, githubtest.Fault{Status: http.StatusTemporaryRedirect, Header: map[string]string{"Location": elsewhere.URL}})
	r.action(0)
	wantEqual(t, "Authorization", <-authorization, "")
}
