package page

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	versionVariable = "$subject.packageVersion"
	// maxRawBytes bounds the bodies kept for the canary scan, since a scenario may list a thousand routes.
	maxRawBytes = 64 << 20
)

// Answers is what came back for http.routes.
type Answers struct {
	Exchanges []facts.Exchange
	// Evidence is the JSON record of every exchange, redacted.
	Evidence []byte
	// Raw holds the unredacted responses. It is for the canary scan and must not be stored.
	Raw []byte
}

// RequestRoutes makes the scenario's requests, in order, to the origin of entryURL alone. The timeout is per request.
func RequestRoutes(ctx context.Context, entryURL string, routes []scenario.Route, packageVersion string, timeout time.Duration) (Answers, error) {
	var answers Answers
	host, err := parseEntry(entryURL)
	if err != nil {
		return answers, err
	}
	client := newRouteClient(host, timeout)
	client.signIn(ctx)
	var records []exchangeRecord
	for _, route := range routes {
		answer := client.exchange(ctx, route)
		if len(answers.Raw) < maxRawBytes {
			answers.Raw = append(answers.Raw, answer.raw()...)
		}
		recorded := record(route, answer, host)
		records = append(records, recorded)
		exchange := facts.Exchange{
			Request: route.Method + " " + recorded.Path, Status: answer.status, Error: recorded.Error,
			IsJSON: answer.isJSON, IsHostPage: answer.isHostPage(), Truncated: answer.truncated, Values: valuesOf(route, answer, host, packageVersion),
		}
		if !answer.isJSON {
			exchange.BodyStart = words.Cut(host.Pairs(string(answer.body)), 80)
		}
		answers.Exchanges = append(answers.Exchanges, exchange)
	}
	answers.Evidence, err = json.Marshal(map[string]any{"routes": records}, facts.Encoding, jsontext.WithIndent("  "))
	answers.Evidence = append(answers.Evidence, '\n')
	return answers, err
}

func (a answer) isHostPage() bool { return bytes.Contains(a.body, []byte("__DSH_BOOT__")) }

// valuesOf looks up each path that the route names. It compares here, since no fact may hold a secret.
func valuesOf(route scenario.Route, answer answer, host *entry, version string) (values []facts.JSONValue) {
	for _, path := range slices.Sorted(maps.Keys(route.Expect.JSON)) {
		want := mapJSON(route.Expect.JSON[path], func(_ string, leaf any) (any, bool) {
			text, ok := leaf.(string)
			return strings.ReplaceAll(text, versionVariable, version), ok
		})
		got, found := lookUp(answer.document, path)
		value := facts.JSONValue{Path: path, Found: found, Equal: found && sameJSON(want, got), Want: host.Member(path, want)}
		if found {
			value.Got = bounded(host.Member(path, got), maxStack)
		}
		values = append(values, value)
	}
	return values
}

// bounded returns a JSON value, or the start of its text when that is longer than the limit.
func bounded(value any, limit int) any {
	if encoded, _ := json.Marshal(value, facts.Encoding); len(encoded) > limit { // it came from JSON
		return words.Cut(string(encoded), limit)
	}
	return value
}
