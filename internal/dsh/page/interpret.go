package page

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
)

var (
	frameInPage  = lazyRegexp(`(?m)^\s+at .*?https?://[^/\s]+(/\S*?):(\d+):\d+\)?$`)
	moduleSyntax = lazyRegexp(`Cannot use (?:import statement|'import\.meta') outside a module|Unexpected token 'export'|` +
		`await is only valid in async functions and the top level|^ReferenceError: (?:module|exports|require) is not defined`)
	// How Chromium and the common request libraries word a request that got no answer.
	networkRefusal = lazyRegexp(`^TypeError: Failed to fetch|^(?:NetworkError|AxiosError: Network Error)\b|\bnet::ERR_`)
	nameTaken      = lazyRegexp(`already|duplicate|has been registered`)
	// The address of a script that holds many clients names each of them.
	manyClients = lazyRegexp(`(/\?\?[^\s,&]+),[^\s&]+&rev=`)
	badName     = lazyRegexp(`^ReferenceError|^TypeError: Assignment to constant|without inject|missed the module table|React error #(?:130|321);`)
	badCall     = lazyRegexp(`^TypeError: .* is not a (?:function|constructor)`)
	// A plugin may throw a TypeError to refuse a value, so the class alone does not show that the engine raised it.
	badValue = lazyRegexp(`^TypeError: (?:Cannot (?:read|set|destructure|convert|use|assign|add|delete|create|mix)|Converting circular|Failed to (?:execute|construct)|Illegal |Reduce of|.* is not (?:async )?iterable)|` +
		`^RangeError: (?:Maximum call|Invalid (?:array|string|count))|React error #`)
	badFormat = lazyRegexp(`^TypeError: .*Invalid URL|^RangeError: Invalid time|^SyntaxError: .*(?:JSON|Invalid regular)|^URIError`)
	// The last name in such a message is the most specific: the id, after its slot.
	lastQuotedName = lazyRegexp(`"([^"]+)"[^"]*$`)
)

// Interpret adds to the facts what the page's and the browser's wordings mean.
func Interpret(page *facts.Page) {
	for i := range page.Clients {
		client := &page.Clients[i]
		client.Unregistered = strings.Contains(page.ScreenText, fmt.Sprintf("without registering %q", client.Name))
		client.NoPlugin = client.NoPlugin && strings.Contains(page.ScreenText, "invalid plugin")
	}
	page.ScreenText = abridge(page.ScreenText)
	interpretErrors(errorsOf(page), page.Clients)
}

// InterpretUse is Interpret for the facts of using the page.
func InterpretUse(use *facts.PageUse) { interpretErrors(errorsOfUse(use), use.Clients) }

// abridge shortens the addresses in a text, so that a stack fits its bounds.
func abridge(text string) string { return manyClients().ReplaceAllString(text, "$1,...&rev=") }

func interpretErrors(errors []*facts.Thrown, clients []facts.Client) {
	for _, thrown := range errors {
		if thrown == nil {
			continue
		}
		thrown.Stack = abridge(thrown.Stack)
		thrown.Frames, thrown.Remedy = framesOf(thrown.Stack, clients), remedyFor(thrown)
		thrown.ModuleSyntax, thrown.Offline = moduleSyntax().MatchString(thrown.Message), networkRefusal().MatchString(thrown.Message)
		thrown.Kind = kindOf(thrown.Message)
		if name := lastQuotedName().FindStringSubmatch(thrown.Message); name != nil && nameTaken().MatchString(thrown.Message) {
			thrown.Taken = name[1]
		}
	}
}

func kindOf(message string) facts.ErrorKind {
	switch {
	case badName().MatchString(message):
		return facts.BadName
	case badCall().MatchString(message):
		return facts.BadCall
	case badFormat().MatchString(message):
		return facts.BadFormat
	case badValue().MatchString(message):
		return facts.BadValue
	}
	return facts.Deliberate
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
	return all
}

func errorsOfUse(use *facts.PageUse) (all []*facts.Thrown) {
	for _, action := range use.Actions {
		all = append(all, errorsOf(&facts.Page{Uncaught: action.Thrown, Screen: facts.Screen{Slots: action.Crashes}})...)
		for i := range action.Misses {
			all = append(all, &action.Misses[i].Caller)
		}
	}
	return append(all, errorsOf(&facts.Page{Unfinished: use.Unfinished})...)
}

func framesOf(stack string, clients []facts.Client) (frames []facts.Frame) {
	for _, frame := range frameInPage().FindAllStringSubmatch(stack, -1) {
		line, _ := strconv.Atoi(frame[2])
		for _, client := range clients {
			if own, found := lineIn(client, frame[1], line); found {
				frames = append(frames, facts.Frame{Path: client.Name, Line: own})
			}
		}
	}
	return frames
}

// lineIn turns a line of a script into one of the client's own file. A part that the client loads later has line 0.
func lineIn(client facts.Client, script string, line int) (own int, found bool) {
	for _, span := range client.Scripts {
		if own := line - span.FirstLine + 1; strings.HasSuffix(abridge(span.URL), script) && own > 0 && (span.Lines == 0 || own <= span.Lines) {
			return own, true
		}
	}
	return 0, strings.HasPrefix(script, "/plugins/"+client.Name+"/")
}
