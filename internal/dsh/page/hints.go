package page

import (
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// hints pair the wording of errors that plugin authors often meet in the page with their remedies.
var hints = []struct{ wording, fix string }{
	{"missed the module table", "Bundle that module into the client. The page provides only react, react-dom and the host's own client packages; " +
		"list another plugin's client under `dsh.client.external`."},
	{"is not declared (a parent entry", "Check the slot's name, and wait for its owner to declare it:\n  ctx.slots.inject(name, () => ctx.slots.register({ name, id }, Component))"},
	{"without inject", "Add that service to the `inject` list that the client exports."},
	{"already has a", "Use an id of the plugin's own. To replace the entry on purpose, register with a lower `priority`."},
	{"has been registered at", "Rename the service, for example with the plugin's name as a prefix."},
	{"contribution.description is not a function", "This host calls a command's `description`: give it as a function that returns the text."},
	{"contribution.available is not a function", "Give the command `available: () => true`. One command without it empties the whole slash menu."},
	{"process is not defined", "The page is not Node: have the bundler replace `process.env.NODE_ENV`, and keep Node's modules out of the client."},
	{"React error #130;", "The component is undefined: check that this host still exports what the client imports."},
	{"React error #31;", "A component returned an object where React expects text or an element."},
	{"React error #185;", "A component sets state on every render: give its effect a dependency list, and return a stable value from each store selector."},
	{"React error #321;", "Call hooks only inside components, and keep react external so that the client uses the page's copy."},
	{"Cannot read properties of null (reading 'use", "The client seems to bring its own React: keep react and react/jsx-runtime external."},
}

// badCleanUp matches the page's minified React as it calls what an effect returned. No frame of the plugin's is left by then.
var badCleanUp = lazyRegexp(`^TypeError: [\w$]{1,2} is not a function\n\s+at [^\n]*/assets/`)

// remedyFor returns the fix of a well-known error, or "".
func remedyFor(thrown *facts.Thrown) string {
	if badCleanUp().MatchString(thrown.Stack) {
		return "Most likely an effect returns a promise or another value, which React calls when the component goes. Return a function or nothing:\n" +
			"  useEffect(() => { void load() }, [])"
	}
	for _, hint := range hints {
		if strings.Contains(thrown.Message, hint.wording) {
			return hint.fix
		}
	}
	return ""
}
