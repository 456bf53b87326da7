package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
)

var (
	frameInPage  = lazyRegexp(`(?m)^\s+at .*?https?://[^/\s]+(/[^\s?]*?)(?:\?\S*?)?:(\d+):\d+\)?$`)
	moduleSyntax = lazyRegexp(`Cannot use (?:import statement|'import\.meta') outside a module|Unexpected token 'export'|` +
		`await is only valid in async functions and the top level|^ReferenceError: (?:module|exports|require) is not defined`)
	// How Chromium and the common request libraries word a request that got no answer.
	networkRefusal = lazyRegexp(`^TypeError: Failed to fetch|^(?:NetworkError|AxiosError: Network Error)\b|\bnet::ERR_`)
	nameTaken      = lazyRegexp(`already|duplicate|has been registered`)
	// The last name in such a message is the most specific: the id, after its slot.
	lastQuotedName = lazyRegexp(`"([^"]+)"[^"]*$`)
)

// Interpret adds to the facts what the page's and the browser's wordings mean.
func Interpret(page *facts.Page) {
	for i := range page.Clients {
		client := &page.Clients[i]
		client.Unregistered = strings.Contains(page.ScreenText, fmt.Sprintf("without registering %q", client.Name))
		client.NoPlugin = strings.Contains(page.ScreenText, "invalid plugin") && strings.Contains(page.ScreenText, "("+client.Name+")")
	}
	for _, thrown := range errorsOf(page) {
		thrown.Frames, thrown.Remedy = framesOf(thrown.Stack, page.Clients), remedyFor(thrown)
		thrown.ModuleSyntax, thrown.Offline = moduleSyntax().MatchString(thrown.Message), networkRefusal().MatchString(thrown.Message)
		if name := lastQuotedName().FindStringSubmatch(thrown.Message); name != nil && nameTaken().MatchString(thrown.Message) {
			thrown.Taken = name[1]
		}
	}
}

func errorsOf(page *facts.Page) (all []*facts.Thrown) {
	for i := range page.Uncaught {
		all = append(all, &page.Uncaught[i])
	}
	for i := range page.Failures {
		all = append(all, &page.Failures[i].Error)
	}
	for _, slot := range page.Slots {
		all = append(all, slot.Crash)
	}
	if page.Unfinished != nil {
		all = append(all, page.Unfinished.Busy)
	}
	return slices.DeleteFunc(all, func(thrown *facts.Thrown) bool { return thrown == nil })
}

func framesOf(stack string, clients []facts.Client) (frames []facts.Frame) {
	for _, frame := range frameInPage().FindAllStringSubmatch(stack, -1) {
		if i := slices.IndexFunc(clients, func(c facts.Client) bool { return c.Script == frame[1] }); i >= 0 {
			line, _ := strconv.Atoi(frame[2])
			frames = append(frames, facts.Frame{Path: clients[i].Name, Line: line})
		}
	}
	return frames
}
