package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// isServed takes each route for a prefix, so that a route's own 404 is never taken for its absence.
func isServed(requested string, routes []facts.Held) bool {
	return slices.ContainsFunc(routes, func(route facts.Held) bool {
		return requested == route.Name || strings.HasPrefix(requested, route.Name+"/")
	})
}

// unservedRequest is an error only for a path of the plugin's own: a client may well ask whether another plugin, or a newer host, is there.
func (u *pageUse) unservedRequest(action facts.PageAction, request facts.Request) {
	if slices.Contains(u.explained, request.Path) || len(u.found) >= maxErrorFindings {
		return
	}
	u.explained = append(u.explained, request.Path)
	var own []string
	for _, route := range u.use.Routes {
		if route.Origin.Owner == u.plugin.Name {
			own = append(own, route.Name)
		}
	}
	finding := report.RouteAbsent.Errorf("%s, the client asked for %s %s, which no route serves.", capitalized(action.Doing), words.OneLine(request.Method), words.OneLine(request.Path)).
		At(u.position(request.Caller))
	if near := suggest.Close(request.Path, own); near != "" {
		finding = finding.WithFix("Did you mean %q? %s", near, finding.Fix)
	}
	const slipOfThePen = 2
	isOwn := namespace(request.Path) == namespace(path.Base(u.plugin.Name)) || slices.ContainsFunc(own, func(route string) bool {
		return namespace(request.Path) == namespace(route) || levenshtein.ComputeDistance(request.Path, route) <= slipOfThePen
	})
	// A path that the entry spells out is registered under some condition, and the client may be asking whether that holds.
	if !isOwn || request.HasTypedText || u.atName(request.Path).Line > 0 {
		finding = asWarning(finding)
	}
	u.found = append(u.found, finding)
}

// namespace is the first part of a path that says whose it is.
func namespace(route string) string {
	for part := range strings.SplitSeq(route, "/") {
		if !slices.Contains([]string{"", "api", "plugin", "plugins", "dsh", "_dsh", "v1", "v2"}, part) {
			return strings.TrimPrefix(strings.TrimPrefix(part, "dsh-"), "plugin-")
		}
	}
	return route
}

func (u *pageUse) routeError(action facts.PageAction, use facts.Use) {
	finding := u.guessFailure(use)
	reported := func(earlier facts.Use) bool {
		return u.guessFailure(earlier).Position() == finding.Position() && u.guessFailure(earlier).Severity == finding.Severity
	}
	if finding.Code == "" || !u.isOwn(use.Origin) || slices.Contains(u.explained, finding.Message) || slices.ContainsFunc(last[facts.Uses](u.run), reported) {
		return
	}
	u.explained = append(u.explained, finding.Message)
	finding.Message = capitalized(action.Doing) + ", the client made a request. " + finding.Message
	u.found = append(u.found, finding)
}
