// Package report defines the canonical result of a run and the rules that give its verdict.
//
// Every string in a report may have come from a plugin or a pull request. Projections escape them all.
package report

import (
	"strconv"
	"strings"
	"time"
)

// SchemaVersion is the version of the report format.
const SchemaVersion = 1

// Report is the content of report.json.
type Report struct {
	SchemaVersion       int                 `json:"schemaVersion" jsonschema:"enum=1" doc:"Version of this format."`
	RunID               string              `json:"runId" jsonschema:"pattern=^[0-9]{14}-[0-9a-f]{8}$" doc:"UTC start time and a random suffix."`
	StartedAt           time.Time           `json:"startedAt" doc:"When the run began, in UTC."`
	EndedAt             time.Time           `json:"endedAt" doc:"When the run ended, in UTC."`
	Verdict             Verdict             `json:"verdict" jsonschema:"enum=passed,enum=failed,enum=invalid,enum=infrastructure_error,enum=unsupported,enum=flaky" doc:"The result; it decides the exit code."`
	TestkitVersion      string              `json:"testkitVersion" doc:"Version of dsh-test."`
	Subject             Subject             `json:"subject" doc:"The plugin under test."`
	DSH                 Host                `json:"dsh" doc:"The host that it ran on."`
	Scenario            Scenario            `json:"scenario" doc:"What was asked for."`
	Environment         Environment         `json:"environment" doc:"Where it ran."`
	ObserverCoverage    map[string]Coverage `json:"observerCoverage" doc:"What each observer could and could not see."`
	CheckCoverage       map[string]Coverage `json:"checkCoverage" doc:"What each check could and could not see."`
	Stages              []Stage             `json:"stages" doc:"All thirteen stages, in order. With several legs, those of the first leg that did not pass."`
	Findings            []Finding           `json:"findings" doc:"What is wrong and how to fix it, root cause first."`
	Inventory           Inventory           `json:"inventory" doc:"What the plugin added to the host."`
	Usage               map[string]Usage    `json:"usage,omitempty" doc:"How much of each kind was used, under keys such as tools, commands, routes and functions."`
	WorkingCalls        []Call              `json:"workingCalls,omitempty" doc:"Guessed tool calls that worked and changed nothing outside the DSH home."`
	Residue             []Residue           `json:"residue" doc:"What outlived the plugin."`
	Network             []Contact           `json:"network" doc:"Destinations other than the package registry that the run tried to reach."`
	Artifacts           []string            `json:"artifacts" doc:"Sorted paths of the logs and evidence, relative to this report."`
	ReproductionCommand string              `json:"reproductionCommand" doc:"A shell command that repeats the run."`
	Repeatability       *Repeatability      `json:"repeatability,omitempty" doc:"Present when the lifecycle was repeated."`
	Legs                []Leg               `json:"legs,omitempty" doc:"Present for a matrix, a batch or a shard."`
	Summary             *Summary            `json:"summary,omitempty" doc:"Counts over the legs."`
	Compat              *Compat             `json:"compat,omitempty" doc:"Present for dsh-test compat."`
	Shard               *Shard              `json:"shard,omitempty" doc:"Present when this is only a part of a run; join the parts with dsh-test merge."`
}

// Subject identifies the plugin under test.
type Subject struct {
	Input          string   `json:"input" doc:"The source as it was given."`
	Kind           string   `json:"kind" jsonschema:"enum=local-directory,enum=tarball,enum=npm,enum=git" doc:"The kind of source."`
	PackageName    string   `json:"packageName" doc:"Empty when the run ended before the manifest was read."`
	PackageVersion string   `json:"packageVersion" doc:"The version in the manifest."`
	SourceDigest   string   `json:"sourceDigest" doc:"sha256: of the tarball; empty when packing failed."`
	GitCommit      *string  `json:"gitCommit" jsonschema:"nullable" doc:"The commit of a Git source."`
	Mutable        bool     `json:"mutable" doc:"Whether the same input may give other bytes later."`
	NodeRange      string   `json:"nodeRange,omitempty" doc:"engines.node in the manifest."`
	HostRanges     []string `json:"hostRanges,omitempty" doc:"engines.dsh in the packed manifest, or else the ranges of the host's packages among its peers."`
	UpdateFrom     string   `json:"updateFrom,omitempty" doc:"The version that was installed first."`
}

// Host identifies the DSH installation.
type Host struct {
	Version     string  `json:"version" doc:"The exact version."`
	Source      string  `json:"source,omitempty" doc:"What --dsh named, where that is no npm release: pypi:VERSION or a path."`
	Integrity   *string `json:"integrity" jsonschema:"nullable" doc:"The integrity string of the host's package or wheel."`
	UpgradeFrom string  `json:"upgradeFrom,omitempty" doc:"The host that was used first on the same home."`
	Resolution  string  `json:"resolution,omitempty" jsonschema:"enum=release,enum=latest" doc:"Whether dependencies were resolved as of the release or as of today."`
	LockDigest  string  `json:"lockDigest,omitempty" doc:"sha256: of evidence/host-lock.yaml, which pins the whole closure."`
}

// Scenario summarises the scenario. A pull request can edit that file, so all that it relaxes is listed.
type Scenario struct {
	Name          string   `json:"name" doc:"The scenario's name."`
	Suite         string   `json:"suite" doc:"quick or full."`
	SchemaVersion int      `json:"schemaVersion" doc:"Version of the scenario format."`
	Profile       string   `json:"profile" doc:"The DSH profile."`
	Digest        string   `json:"digest" doc:"sha256: of evidence/scenario.json."`
	Case          StageID  `json:"case,omitempty" doc:"The last stage that was asked for."`
	SwitchedOff   []string `json:"switchedOff" doc:"Observers and checks that the scenario turned off."`
	Allowed       []string `json:"allowed" doc:"Everything that the scenario allowed."`
}

// Environment says where the worker ran.
type Environment struct {
	Runner      string `json:"runner" jsonschema:"enum=docker,enum=local" doc:"The runner."`
	Isolation   string `json:"isolation" jsonschema:"enum=docker-container,enum=unsafe-local" doc:"What stood between the plugin and the machine."`
	UnsafeLocal bool   `json:"unsafeLocal" doc:"Whether plugin code ran on the caller's machine."`
	Platform    string `json:"platform" doc:"As Node names it."`
	Arch        string `json:"arch" doc:"As Node names it."`
	Node        string `json:"node" doc:"The version of the Node that ran the host; a wheel has its own."`
	Pnpm        string `json:"pnpm" doc:"The version of pnpm behind dsh plugin."`
	Image       string `json:"image" doc:"The base image; empty for the local runner."`
	ImageID     string `json:"imageId" doc:"The id of the image that ran, with the host in it."`
	Sandbox     string `json:"sandbox" doc:"The backend that the host picked: landlock, bwrap, none, or empty when it was not seen."`
}

// NodeMajor returns the major version of Node, or 0 when none ran.
func (e Environment) NodeMajor() int {
	text, _, _ := strings.Cut(strings.TrimPrefix(e.Node, "v"), ".")
	major, _ := strconv.Atoi(text)
	return major
}

// Coverage discloses how far one observer or check reached.
type Coverage struct {
	Available   bool     `json:"available" doc:"Whether it could look in this run."`
	Mode        string   `json:"mode" jsonschema:"enum=required,enum=preferred,enum=off" doc:"As the scenario set it."`
	Limitations []string `json:"limitations" doc:"What it cannot see; when it is unavailable, the reason comes first."`
}

// Inventory lists what the plugin added to the host.
type Inventory struct {
	Rows           []string  `json:"rows" doc:"Ids of the rows that its patch inserts."`
	DisabledRows   []string  `json:"disabledRows,omitempty" doc:"Those of its rows that are disabled in the running host."`
	Services       []string  `json:"services" doc:"Services that it provides."`
	Tools          []Tool    `json:"tools" doc:"Tools that it registers."`
	Routes         []string  `json:"routes" doc:"Paths that it serves."`
	Commands       []string  `json:"commands,omitempty" doc:"Slash commands that it registers."`
	RPCMethods     []string  `json:"rpcMethods,omitempty" doc:"Methods that it offers to its client."`
	Skills         []string  `json:"skills,omitempty" doc:"Skills that it provides."`
	ModelProviders []string  `json:"modelProviders,omitempty" doc:"Model providers that it registers."`
	Presets        []string  `json:"presets,omitempty" doc:"Agent presets that it adds."`
	ChangedRows    []string  `json:"changedRows" doc:"Ids of the host's rows that its patch changes."`
	Slots          []Slot    `json:"slots" doc:"Page slots that its browser half fills."`
	HostAPI        []HostAPI `json:"hostApi,omitzero" doc:"What its code names of this host's API. Only compat looks."`
	// Confinement decides whether both sandbox backends matter.
	Confinement *Confinement `json:"confinement,omitzero" doc:"Present when it was seen to run a child in the host's sandbox."`
}

// Confinement describes the plugin's use of the host's sandbox.
type Confinement struct {
	TempPath string `json:"tempPath,omitempty" doc:"A path in the temp directory that a confined command was handed."`
	File     string `json:"file,omitempty" doc:"Where that command was confined."`
	Line     int    `json:"line,omitzero" doc:"From 1."`
}

// Tool is a tool as the model sees it.
type Tool struct {
	Name        string `json:"name" doc:"The name that the model calls."`
	Description string `json:"description" doc:"The description that the model reads."`
	Parameters  any    `json:"parameters" doc:"The JSON Schema of its arguments."`
}

// Slot is one entry that the plugin registered in the web page.
type Slot struct {
	Name     string `json:"name" doc:"The host's name for the slot."`
	ID       string `json:"id,omitempty" doc:"The entry's id or key in that slot."`
	Rendered bool   `json:"rendered" doc:"Whether the page drew it during the visit."`
}

// Residue is a file, or the topmost directory of several, that outlived the plugin.
type Residue struct {
	Path    string `json:"path" doc:"Under dsh-home/, workspace/, home/ or tmp/."`
	Glob    string `json:"glob" doc:"The allow.residue line that covers it on the next run too."`
	Files   int    `json:"files" doc:"How many entries other than directories it holds."`
	Phase   string `json:"phase" jsonschema:"enum=install,enum=boot" doc:"When it first appeared."`
	Allowed bool   `json:"allowed" doc:"Whether the scenario declares it."`
}

// Contact is one network destination.
type Contact struct {
	Host    string `json:"host" doc:"Name or address."`
	Port    int    `json:"port" doc:"0 for a name look-up."`
	Phase   string `json:"phase" jsonschema:"enum=install,enum=run" doc:"While packing and installing, or while the host ran."`
	Refused bool   `json:"refused" doc:"Whether the boundary stopped it."`
}

// Repeatability compares the attempts of one leg.
type Repeatability struct {
	RequestedRuns int       `json:"requestedRuns" doc:"Attempts asked for."`
	CompletedRuns int       `json:"completedRuns" doc:"Attempts that ended without an infrastructure error."`
	Consistent    bool      `json:"consistent" doc:"Whether the completed attempts agree."`
	Attempts      []Attempt `json:"attempts" doc:"In order."`
}

// Attempt is one repetition.
type Attempt struct {
	RunID          string  `json:"runId" doc:"The attempt's own id."`
	Verdict        Verdict `json:"verdict" doc:"The attempt's verdict."`
	DurationMs     int64   `json:"durationMs" doc:"Its wall time."`
	SemanticDigest string  `json:"semanticDigest" doc:"sha256: of its stage statuses and finding codes."`
	Report         string  `json:"report" doc:"Path of its report."`
}

// Axes place a leg in a matrix or a batch.
type Axes struct {
	Plugin  string `json:"plugin,omitempty" doc:"The batch entry."`
	DSH     string `json:"dsh" doc:"The host, as --dsh names it."`
	Node    int    `json:"node,omitzero" doc:"The major version of Node; present when the legs differ in it."`
	Sandbox string `json:"sandbox,omitempty" doc:"The backend that the leg ran under."`
	Attempt int    `json:"attempt,omitzero" doc:"From 1; only a shard lists attempts as legs."`
}

// Leg is one cell of a matrix or a batch.
type Leg struct {
	Axes
	Verdict    Verdict `json:"verdict" doc:"The leg's verdict."`
	DurationMs int64   `json:"durationMs" doc:"Its wall time."`
	Report     string  `json:"report" doc:"Path of its report."`
}

// Summary counts over the legs.
type Summary struct {
	Verdicts map[Verdict]int `json:"verdicts" doc:"Legs per verdict."`
	Codes    map[Code]int    `json:"codes" doc:"Legs per finding code."`
}

// Shard marks a partial run.
type Shard struct {
	Index      int    `json:"index" doc:"From 1."`
	Total      int    `json:"total" doc:"How many shards the run has."`
	PlanDigest string `json:"planDigest" doc:"Equal in all shards of one run."`
	Order      []int  `json:"order" doc:"For each of its legs, the place in the whole run."`
	Unfinished int    `json:"unfinished" doc:"How many of its legs never began, because it was interrupted."`
	Command    string `json:"command" doc:"The command that repeats the whole run."`
}
