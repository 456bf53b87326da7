package judge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Routes compares the answers to the scenario's requests with what it expects. Each route gets at most one finding.
var Routes = define("routes", func(p *Pass, seen facts.Routes) {
	if p.role != facts.Subject {
		return
	}
	if seen.NoServer {
		p.report(report.CoverageMissing.Errorf("http.routes cannot be checked: the %s profile has no web server.", p.Scenario.Profile).
			WithFix("Test with `profile: web`.").At(p.inScenario("http")))
	}
	for i, exchange := range seen.Exchanges {
		requested, _, _ := strings.Cut(p.Scenario.HTTP.Routes[i].Path, "?")
		p.countDeclared(facts.KindRoute, func(path string) bool { return strings.HasPrefix(requested+"/", strings.TrimSuffix(path, "/")+"/") })
		if finding := p.judgeExchange(p.Scenario.HTTP.Routes[i], exchange); finding.Code != "" {
			finding.Evidence = []string{seen.Evidence}
			p.report(finding.At(p.inScenario("http.routes.%d", i)))
		}
	}
})

func (p *Pass) judgeExchange(route scenario.Route, got facts.Exchange) report.Finding {
	status := report.Assertion{ID: "http." + route.ID + ".status", Message: fmt.Sprintf("%s answered %d.", got.Request, got.Status), Expected: route.Expect.Status}
	if got.Status != 0 {
		status.Actual = got.Status
	}
	problem, fix := statusProblem(got, route.Expect.Status)
	if problem != "" {
		status.Message = got.Request + " " + problem + "."
	}
	p.assert(status, problem == "")
	if problem == "" && len(got.Values) > 0 && !got.IsJSON {
		problem, fix = bodyProblem(got)
	}
	mismatches := p.judgeValues(route.ID, got)
	switch {
	case problem != "":
		return report.RouteFailed.Errorf("%s %s.", got.Request, problem).WithFix("%s", cmp.Or(fix, report.RouteFailed.Entry().Fix))
	case len(mismatches) > 0:
		return report.RouteFailed.Errorf("In the answer to %s, %s.", got.Request, words.OneLine(strings.Join(mismatches, "; ")))
	}
	return report.Finding{}
}

func (p *Pass) judgeValues(id string, got facts.Exchange) (mismatches []string) {
	for _, value := range got.Values {
		message := fmt.Sprintf("%s is %s", value.Path, quoted(value.Got))
		if !value.Found {
			message = value.Path + " is missing"
		}
		if !value.Equal {
			message += ", expected " + quoted(value.Want)
			mismatches = append(mismatches, message)
		}
		p.assert(report.Assertion{ID: "http." + id + ".json." + value.Path, Message: got.Request + ": " + message + ".", Expected: value.Want, Actual: value.Got}, value.Equal)
	}
	return mismatches
}

const registerFix = "Register the path with `ctx.webServer.register`, or correct it in `http.routes`."

func statusProblem(got facts.Exchange, want int) (problem, fix string) {
	switch {
	case got.Status == 0:
		return "got no answer: " + got.Error, "Make the handler end its response; the boot log has any error that it threw."
	case got.Status == want:
		return "", ""
	case got.Status/100 == 3:
		fix = "Redirects are not followed: request the final path, or expect this status."
	case got.Status == 404:
		fix = registerFix
	}
	return fmt.Sprintf("answered %d, expected %d", got.Status, want), fix
}

func bodyProblem(got facts.Exchange) (problem, fix string) {
	switch {
	case got.Truncated:
		return "answered with more than 1 MiB, which is not read", "Check a route with a smaller answer, or expect only its status."
	case got.Error != "":
		return "did not finish its answer: " + got.Error, "Make the handler end its response."
	case got.IsHostPage:
		return "answered with the host's own page instead of JSON, so no route has that path", registerFix
	}
	return fmt.Sprintf("did not answer with JSON, but with %q", got.BodyStart), ""
}
