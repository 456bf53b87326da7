// Package scenario defines dsh-testkit.yaml: its types, defaults and validation.
//
// The struct tags are the rules. They generate the JSON Schema, and files are validated against that schema.
package scenario

import "time"

// FileName is the scenario file that is used when none is named.
const FileName = "dsh-testkit.yaml"

// NoBuild, as subject.build, says that neither prepublishOnly nor build runs.
const NoBuild = "none"

// Mode governs an observer or a check.
type Mode string

// The modes.
const (
	Required  Mode = "required"
	Preferred Mode = "preferred"
	Off       Mode = "off"
)

// The sandbox backends.
const (
	Landlock = "landlock"
	Bwrap    = "bwrap"
)

// Scenario says what to test and what to expect.
type Scenario struct {
	SchemaVersion int               `json:"schemaVersion" jsonschema:"required,enum=1" doc:"Version of this format."`
	Name          string            `json:"name,omitempty" jsonschema:"maxLength=200" doc:"Shown in reports. Default: the package's name."`
	Suite         string            `json:"suite" jsonschema:"enum=quick,enum=full,default=quick" doc:"quick is one attempt; full is five."`
	Subject       Subject           `json:"subject" doc:"The plugin under test."`
	DSH           Host              `json:"dsh" doc:"The host."`
	Node          Nodes             `json:"node,omitempty" doc:"Major versions of Node to run one leg on each. Default: the newest that engines.node allows."`
	Profile       string            `json:"profile" jsonschema:"pattern=^[A-Za-z0-9_-]+$,maxLength=64,default=web" doc:"The DSH profile to install into."`
	Expect        Expect            `json:"expect" doc:"What must hold once the plugin is installed."`
	Exercise      []Call            `json:"exercise,omitempty" jsonschema:"maxItems=1000" doc:"Tool calls, made in order by a live agent."`
	Recovery      Recovery          `json:"recovery" doc:"What to do after an expected boot failure."`
	Observers     Observers         `json:"observers" doc:"What to watch."`
	Timeouts      Timeouts          `json:"timeouts" doc:"Time limits, in milliseconds."`
	HTTP          HTTP              `json:"http,omitzero" doc:"Requests to the host's web server."`
	Browser       Browser           `json:"browser,omitzero" doc:"What the web page must show."`
	Checks        Checks            `json:"checks" doc:"The checks that follow a clean boot."`
	Skip          []string          `json:"skip,omitempty" jsonschema:"maxItems=1000" doc:"Names of tools, commands, routes and the like that no guess may use. Every report lists them."`
	With          []string          `json:"with,omitempty" jsonschema:"maxItems=50" doc:"Sources of companion plugins, installed first."`
	Config        map[string]any    `json:"config,omitempty" doc:"Row id to its config, as a user's patch would set it."`
	Env           map[string]string `json:"env,omitempty" doc:"Literal, non-secret variables for the host."`
	Sandbox       []string          `json:"sandbox,omitempty" jsonschema:"uniqueItems=true,enum=landlock,enum=bwrap" doc:"Backends to run one leg under each. Default: the host's own choice."`
	Allow         Allow             `json:"allow,omitzero" doc:"What the plugin is known to do. Every report lists it."`
}

// Subject says where the plugin comes from.
type Subject struct {
	Source     string `json:"source,omitempty" jsonschema:"minLength=1,default=." doc:"A directory, a tarball, an exact npm spec or a Git spec pinned to a commit. Paths are relative to this file."`
	UpdateFrom string `json:"updateFrom,omitempty" jsonschema:"minLength=1" doc:"The source of an older version, to install and use first."`
	Build      string `json:"build,omitempty" jsonschema:"pattern=^[^-]" doc:"A package script to run before packing, or none to run neither prepublishOnly nor build. Default: prepublishOnly, and build if the tarball would lack a file without it."`
}

// Host selects the DSH versions.
type Host struct {
	Version Versions `json:"version,omitempty" doc:"An exact version or latest, with pypi: before it for the wheel, or a list of them. Default: the newest working release that engines.dsh or the peer ranges allow."`
}

// Expect lists what the running host must have.
type Expect struct {
	Boot     string   `json:"boot" jsonschema:"enum=success,enum=failure,default=success" doc:"failure expects a clean refusal to boot; a signal or a time-out never counts."`
	Rows     []string `json:"rows,omitempty" doc:"Row ids that must be in the assembled config and active."`
	Services []string `json:"services,omitempty" doc:"Services that must be provided."`
	Tools    []string `json:"tools,omitempty" doc:"Tools that must be registered."`
}

// Call is one tool call.
type Call struct {
	Tool      string         `json:"tool" jsonschema:"required,minLength=1" doc:"The tool's name."`
	Arguments map[string]any `json:"arguments,omitempty" doc:"Its arguments."`
	Expect    CallExpect     `json:"expect,omitzero" doc:"What it must give. Default: no error."`
}

// CallExpect describes a tool's result.
type CallExpect struct {
	Contains string `json:"contains,omitempty" doc:"Text that the rendered result must hold."`
	Value    Value  `json:"value,omitzero" doc:"What the returned value must match; an object may have more keys."`
	Error    bool   `json:"error,omitzero" jsonschema:"default=false" doc:"Whether the call must end in an error."`
}

// Recovery governs the recover stage.
type Recovery struct {
	OnBootFailure string `json:"onBootFailure" jsonschema:"enum=remove-plugin,enum=none,default=remove-plugin" doc:"remove-plugin checks that the host boots again without it."`
}

// Observers sets the mode of each observer.
type Observers struct {
	Filesystem Mode `json:"filesystem" doc:"Files that outlive the plugin. required also fails on undeclared data in the DSH home."`
	Process    Mode `json:"process" doc:"Processes that outlive the host."`
	Ports      Mode `json:"ports" doc:"Ports that stay open or face the network."`
	Network    Mode `json:"network" doc:"Destinations. required also fails on one outside allow.network; off keeps the network closed."`
	Canary     Mode `json:"canary" doc:"A secret-like variable that must not leak."`
}

// Checks sets the mode of each check.
type Checks struct {
	Turn     Mode `json:"turn" doc:"Scripted agent turns, the first of which calls a built-in tool."`
	Sessions Mode `json:"sessions" doc:"That turn's session opens after the update and the uninstall."`
	Toggle   Mode `json:"toggle" doc:"The plugin switches off without leaks, and on again."`
	Browser  Mode `json:"browser" doc:"The web page loads in Chromium, for a plugin with a client."`
	Use      Mode `json:"use" doc:"All that the plugin registers is used, with guessed input and virtual time. required guesses even while allow.network is open."`
}

// Milliseconds is a time limit as scenarios write it.
type Milliseconds int

// Duration converts the limit.
func (m Milliseconds) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Timeouts bounds each kind of wait.
type Timeouts struct {
	Install Milliseconds `json:"installMs" jsonschema:"minimum=1000,maximum=1800000,default=300000" doc:"Per pack or install command."`
	Boot    Milliseconds `json:"bootMs" jsonschema:"minimum=1000,maximum=300000,default=30000" doc:"Per boot, and per turn, tool call, request or page visit in the running host."`
	Cleanup Milliseconds `json:"cleanupMs" jsonschema:"minimum=1000,maximum=120000,default=30000" doc:"For stopping the host and removing the container."`
	Overall Milliseconds `json:"overallMs" jsonschema:"minimum=5000,maximum=3600000,default=600000" doc:"Per attempt. By default never below the others."`
}

// HTTP declares requests.
type HTTP struct {
	Routes []Route `json:"routes,omitempty" jsonschema:"maxItems=1000" doc:"Made in order, without following redirects."`
}

// Route is one request and its expected answer.
type Route struct {
	ID      string            `json:"id" jsonschema:"required,minLength=1,maxLength=200" doc:"Names the request in reports."`
	Method  string            `json:"method,omitempty" jsonschema:"pattern=^[A-Z]+$,default=GET" doc:"The HTTP method, in capitals."`
	Path    string            `json:"path" jsonschema:"required,pattern=^/" doc:"Path and query on the host under test."`
	Headers map[string]string `json:"headers,omitempty" doc:"Request headers."`
	Body    Value             `json:"body,omitzero" doc:"A string is sent as it is; anything else as JSON."`
	Expect  RouteExpect       `json:"expect,omitzero" doc:"What must come back."`
}

// RouteExpect describes a response.
type RouteExpect struct {
	Status int            `json:"status,omitzero" jsonschema:"minimum=100,maximum=599,default=200" doc:"The status code."`
	JSON   map[string]any `json:"json,omitempty" doc:"Dotted path to expected value. $subject.packageVersion stands for the version under test."`
}

// Browser declares what the page must show.
type Browser struct {
	Smoke  *Smoke       `json:"smoke,omitempty" doc:"Adds a turn-status element to the page and waits for the plugin to rewrite it."`
	Expect []PageExpect `json:"expect,omitempty" jsonschema:"maxItems=200" doc:"Text or elements that must appear during the visit."`
}

// Declared reports whether the scenario asks anything of the page.
func (b Browser) Declared() bool { return b.Smoke != nil || len(b.Expect) > 0 }

// Smoke is the turn-status-text check.
type Smoke struct {
	Kind         string       `json:"kind" jsonschema:"required,enum=turn-status-text" doc:"The only kind."`
	Path         string       `json:"path,omitempty" jsonschema:"pattern=^/,default=/" doc:"The page to load."`
	ExpectedText string       `json:"expectedText" jsonschema:"required,minLength=1" doc:"What the element must come to read."`
	Timeout      Milliseconds `json:"timeoutMs,omitzero" jsonschema:"minimum=100,maximum=300000,default=5000" doc:"How long to wait for it."`
}

// PageExpect is text, an element, or an element with text.
type PageExpect struct {
	Text     string `json:"text,omitempty" jsonschema:"minLength=1" doc:"Visible text."`
	Selector string `json:"selector,omitempty" jsonschema:"minLength=1" doc:"A CSS selector. With text, the element must hold it."`
}

// Allow declares what would otherwise be a finding.
type Allow struct {
	Residue  []string    `json:"residue,omitempty" doc:"Globs under dsh-home/, workspace/, home/ or tmp/ that may outlive the plugin."`
	Network  []string    `json:"network,omitempty" doc:"Public host names that the running host may reach; *.example.com covers subdomains."`
	Builds   []string    `json:"builds,omitempty" doc:"Packages whose install scripts users are told to allow."`
	Findings []Allowance `json:"findings,omitempty" doc:"Findings to show as warnings. An unused entry warns."`
}

// Allowance accepts a known finding.
type Allowance struct {
	Code   string `json:"code" jsonschema:"required,minLength=1" doc:"The finding's code."`
	Match  string `json:"match,omitempty" doc:"Text that its message or position must hold. Default: any."`
	Reason string `json:"reason" jsonschema:"required,minLength=1" doc:"Why it is accepted; shown in reports."`
}
