package page

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func get(path string, fields map[string]any) scenario.Route {
	return scenario.Route{ID: "r", Method: "GET", Path: path, Expect: scenario.RouteExpect{Status: 200, JSON: fields}}
}

// judged is the answers to some routes, and the report that the judge makes of them.
type judged struct {
	Answers
	replay.Outcome
}

func checkRoutes(t *testing.T, entryURL string, routes ...scenario.Route) judged {
	t.Helper()
	return checkRoutesWithin(t, 30*time.Second, entryURL, routes...)
}

// checkRoutesWithin puts the first route on line 1 of the scenario, the second on line 2.
func checkRoutesWithin(t *testing.T, limit time.Duration, entryURL string, routes ...scenario.Route) judged {
	t.Helper()
	answers, err := RequestRoutes(t.Context(), entryURL, routes, "1.0.0", limit)
	if err != nil {
		t.Fatal(err)
	}
	s := replay.NewScript("sample").Then(replay.Saw(judge.Routes, facts.Routes{Exchanges: answers.Exchanges}))
	s.Scenario.HTTP.Routes, s.ScenarioLines = routes, scenario.Lines{"http.routes.0": 1, "http.routes.1": 2}
	return judged{answers, s.Play(t)}
}

// stored is all of a result that may reach the run directory.
func stored(t *testing.T, result judged) string {
	t.Helper()
	encoded, err := json.Marshal([]any{result.Exchanges, result.Report})
	if err != nil || !jsontext.Value(result.Evidence).IsValid() {
		t.Fatalf("the result is not JSON: %v\n%s", err, result.Evidence)
	}
	return string(encoded) + string(result.Evidence)
}

func TestRoutes_ComparesDottedPaths(t *testing.T) {
	host := serve(t, answering(`{"build":{"version":"1.0.0"},"old":"0.9.0","items":[{"n":2}],"a.b":{"c":null}}`))
	result := checkRoutes(t, host,
		get("/", map[string]any{"build.version": versionVariable, "items.0.n": uint64(2), "items.length": 1, "a.b.c": nil, "build": map[string]any{"version": versionVariable}}),
		get("/", map[string]any{"old": versionVariable, "items.1": nil}),
	)
	if got, want := result.Unmet(), []string{"http.r.json.items.1", "http.r.json.old"}; !reflect.DeepEqual(got, want) {
		t.Errorf("failed: %q", got)
	}
	want := `In the answer to GET /, items.1 is missing, expected null; old is "0.9.0", expected "1.0.0".`
	if len(result.Findings) != 1 || result.Findings[0].Line != 2 || result.Findings[0].Message != want {
		t.Errorf("findings %#v", result.Findings)
	}
}

func TestRoutes_ExplainsABadAnswerOnce(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"answered 404, expected 200": http.NotFound,
		"the host's own page":        answering("<script>window.__DSH_BOOT__ = {}</script>"),
		`but with "hello"`:           answering("hello"),
		"more than 1 MiB":            answering(`"` + strings.Repeat("x", 2*maxBodyBytes) + `"`),
		"got no answer":              func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		result := checkRoutes(t, serve(t, handler), get("/x", map[string]any{"a": 1, "b": 2}))
		if len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, want) {
			t.Errorf("want %q, got %+v", want, result.Findings)
		}
		if len(result.Raw) > maxBodyBytes+1000 || len(result.Evidence) > 2*maxRecordedBody {
			t.Errorf("%s: kept %d bytes raw and %d as evidence", want, len(result.Raw), len(result.Evidence))
		}
	}
}

func TestRoutes_EndsAtTheTimeLimit(t *testing.T) {
	host := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	result := checkRoutesWithin(t, 20*time.Millisecond, host, get("/", nil))
	if len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, "time limit of 20ms") {
		t.Errorf("got %+v", result.Findings)
	}
}

func TestRoutes_SendsMethodHeadersAndBody(t *testing.T) {
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = json.MarshalWrite(w, map[string]string{"saw": fmt.Sprint(r.Method, "|", r.Header.Get("Content-Type"), "|", r.Header.Get("X-A"), "|", string(body))})
	})
	for want, body := range map[string]any{`PUT|application/json|b|{"n":1}`: map[string]any{"n": 1}, "PUT||b|plain": "plain"} {
		route := get("/", map[string]any{"saw": want})
		route.Method, route.Headers, route.Body = "PUT", map[string]string{"x-a": "b"}, scenario.Value{Set: true, Data: body}
		if result := checkRoutes(t, host, route); len(result.Findings) > 0 {
			t.Error(result.Findings[0].Message)
		}
	}
}

func TestRoutes_ReachesOnlyTheHost(t *testing.T) {
	var atHost, elsewhere atomic.Int32
	other := serve(t, func(http.ResponseWriter, *http.Request) { elsewhere.Add(1) })
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		atHost.Add(1)
		http.Redirect(w, r, other, http.StatusFound)
	})
	t.Setenv("HTTP_PROXY", other)
	address := strings.TrimPrefix(other, "http://")
	renamed := get("/", nil)
	renamed.Headers = map[string]string{"Host": address}
	result := checkRoutes(t, host+"/?token=x", get("//"+address+"/", nil), get("@"+address, nil), get(other, nil), renamed)
	if atHost.Load() != 5 || elsewhere.Load() != 0 || len(result.Findings) != 4 {
		t.Errorf("%d requests at the host, %d elsewhere; findings: %+v", atHost.Load(), elsewhere.Load(), result.Findings)
	}
}

const launchToken, sessionCookie = "launch-0123456789", "cookie-0123456789"

// withLaunchToken guards a handler as newer hosts are reported to.
func withLaunchToken(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("token") == launchToken {
			http.SetCookie(w, &http.Cookie{Name: "dsh", Value: sessionCookie, HttpOnly: true})
			http.Redirect(w, r, "/", http.StatusSeeOther)
		} else if cookie, err := r.Cookie("dsh"); err != nil || cookie.Value != sessionCookie {
			http.Error(w, "no token", http.StatusUnauthorized)
		} else {
			next(w, r)
		}
	}
}

func TestRoutes_UsesTheLaunchTokenAndStoresNoSecret(t *testing.T) {
	body := fmt.Sprintf(`{"echo":"%s %s","list":[{"apiKey":"hunter2"}],"auth":{"access_token":"hunter2"}}`, launchToken, sessionCookie)
	host := serve(t, withLaunchToken(func(w http.ResponseWriter, r *http.Request) {
		answering(map[string]string{"/json": body, "/cut": body[:len(body)-3], "/text": "password = hunter2"}[r.URL.Path])(w, r)
	}))
	fields := map[string]any{"echo": "", "list": 1, "auth.access_token": "hunter3"}
	result := checkRoutes(t, host+"/?token="+launchToken, get("/json?api_key=hunter2", fields), get("/cut", fields), get("/text", fields))
	if result.Stages[1].Assertions[0].Actual != 200 || !strings.Contains(string(result.Raw), "hunter2") {
		t.Fatalf("the routes were not reached: %+v", result.Stages[1].Assertions[0])
	}
	for _, secret := range []string{launchToken, sessionCookie, "hunter"} {
		if text := stored(t, result); strings.Contains(text, secret) {
			t.Errorf("%q is in %s", secret, text)
		}
	}
}
