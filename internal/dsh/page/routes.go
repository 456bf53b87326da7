package page

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	versionVariable = "$subject.packageVersion"
	// maxRawBytes bounds the bodies kept for the canary scan, since a scenario may list a thousand routes.
	maxRawBytes = 64 << 20
)

// RouteResult is the outcome of http.routes.
type RouteResult struct {
	Result
	// Evidence is the JSON record of every exchange, redacted.
	Evidence []byte
	// Raw holds the unredacted responses. It is for the canary scan and must not be stored.
	Raw []byte
	// FindingRoutes gives, for each finding, the index of its route.
	FindingRoutes []int
}

// CheckRoutes makes the scenario's requests, in order, to the origin of entryURL alone. The timeout is per request.
func CheckRoutes(ctx context.Context, entryURL string, routes []scenario.Route, packageVersion string, timeout time.Duration) RouteResult {
	var result RouteResult
	if len(routes) == 0 {
		return result
	}
	host, err := parseEntry(entryURL)
	if err != nil {
		result.Findings, result.FindingRoutes = []report.Finding{report.InternalError.Errorf("No route was checked: %v.", err)}, []int{0}
		return result
	}
	client := newRouteClient(host, timeout)
	client.signIn(ctx)

	var records []exchangeRecord
	for i, route := range routes {
		answer := client.exchange(ctx, route)
		if len(result.Raw) < maxRawBytes {
			result.Raw = append(result.Raw, answer.raw()...)
		}
		records = append(records, record(route, answer, host))
		check := routeCheck{result: &result.Result, route: route, answer: answer, host: host, version: packageVersion}
		if finding, failed := check.run(); failed {
			result.Findings = append(result.Findings, finding)
			result.FindingRoutes = append(result.FindingRoutes, i)
		}
	}
	// Strings, numbers and decoded JSON always encode.
	result.Evidence, _ = json.MarshalIndent(map[string]any{"routes": records}, "", "  ")
	result.Evidence = append(result.Evidence, '\n')
	return result
}

// routeCheck compares one answer with its route's expectations.
type routeCheck struct {
	result  *Result
	route   scenario.Route
	answer  answer
	host    *entry
	version string
}

// run records the assertions, and gives a single finding for all that is wrong with the route.
func (c routeCheck) run() (finding report.Finding, failed bool) {
	request := c.route.Method + " " + c.host.conceal(redactQuery(c.route.Path))
	problem, fix := c.statusProblem()
	var status any
	if c.answer.status != 0 {
		status = c.answer.status
	}
	if problem == "" {
		c.assert("status", true, fmt.Sprintf("%s answered %d.", request, c.answer.status), c.route.Expect.Status, status)
		problem, fix = c.bodyProblem()
	} else {
		c.assert("status", false, request+" "+problem+".", c.route.Expect.Status, status)
	}

	var mismatches []string
	for _, path := range slices.Sorted(maps.Keys(c.route.Expect.JSON)) {
		want := c.expand(c.route.Expect.JSON[path])
		got, found := lookUp(c.answer.document, path)
		matches := found && sameJSON(want, got)
		want, got = c.host.redactAt(path, want), c.host.redactAt(path, got)
		message := fmt.Sprintf("%s is %s", path, quoteJSON(got))
		if !found {
			message, got = path+" is missing", nil
		}
		if !matches {
			message += ", expected " + quoteJSON(want)
			mismatches = append(mismatches, message)
		}
		if encoded, _ := json.Marshal(got); len(encoded) > maxStack {
			got = quoteJSON(got)
		}
		c.assert("json."+path, matches, request+": "+message+".", want, got)
	}

	switch {
	case problem != "":
		finding = report.RouteFailed.Errorf("%s %s.", request, problem)
		if fix != "" {
			finding = finding.WithFix("%s", fix)
		}
		return finding, true
	case len(mismatches) > 0:
		return report.RouteFailed.Errorf("In the answer to %s, %s.", request, words.Cut(strings.Join(mismatches, "; "), maxMessage)), true
	}
	return finding, false
}

func (c routeCheck) assert(suffix string, passed bool, message string, expected, actual any) {
	c.result.assert("http."+c.route.ID+"."+suffix, passed, message, expected, actual)
}

const registerFix = "Register the path with `ctx.webServer.register`, or correct it in `http.routes`."

func (c routeCheck) statusProblem() (problem, fix string) {
	got, want := c.answer.status, c.route.Expect.Status
	switch {
	case got == 0:
		return "got no answer: " + c.host.conceal(c.answer.err.Error()), "Make the handler end its response; the boot log has any error that it threw."
	case got == want:
		return "", ""
	case got/100 == 3:
		fix = "Redirects are not followed: request the final path, or expect this status."
	case got == 404:
		fix = registerFix
	}
	return fmt.Sprintf("answered %d, expected %d", got, want), fix
}

func (c routeCheck) bodyProblem() (problem, fix string) {
	switch {
	case len(c.route.Expect.JSON) == 0 || c.answer.isJSON:
		return "", ""
	case c.answer.truncated:
		return "answered with more than 1 MiB, which is not read", "Check a route with a smaller answer, or expect only its status."
	case c.answer.err != nil:
		return "did not finish its answer: " + c.host.conceal(c.answer.err.Error()), "Make the handler end its response."
	case bytes.Contains(c.answer.body, []byte("__DSH_BOOT__")):
		return "answered with the host's own page instead of JSON, so no route has that path", registerFix
	}
	return fmt.Sprintf("did not answer with JSON, but with %q", words.Cut(c.host.redactText(string(c.answer.body)), 80)), ""
}

// expand replaces the version variable wherever a string holds it.
func (c routeCheck) expand(value any) any {
	return mapJSON(value, func(_ string, leaf any) (any, bool) {
		text, ok := leaf.(string)
		return strings.ReplaceAll(text, versionVariable, c.version), ok
	})
}
