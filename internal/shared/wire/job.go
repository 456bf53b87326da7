// Package wire is the protocol between the controller and a worker, multiplexed over one byte stream.
//
// The worker opens every channel and names its purpose in a first line of JSON.
package wire

import (
	"encoding/json/jsontext"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// Job is the one thing that a worker does. Only a Lifecycle with a subject runs plugin code.
type Job struct {
	// Root is the worker's own empty directory, and Temp the temp directory that the host gets.
	Root, Temp string
	// Toolkit holds the prepared host and pnpm.
	Toolkit string
	// Isolated says that the gateway is the only way out.
	Isolated bool
	// Env is the part of the caller's environment that package managers need, and CA its extra certificates.
	Env []string
	CA  []byte

	AskRegistry bool       `json:",omitzero"`
	TrySandbox  string     `json:",omitzero"`
	InstallHost *HostSpec  `json:",omitzero"`
	FetchLayer  Layer      `json:",omitzero"`
	Lifecycle   *Lifecycle `json:",omitzero"`
}

// HostSpec names the host to install.
type HostSpec struct {
	// Name is as --dsh gives it, which for a release is its version.
	Name string
	Form HostForm
	// AsOfRelease resolves the closure as of the release's date instead of today.
	AsOfRelease bool
}

// HostForm is how a host is packaged. All but a release arrive as the job's only upload.
type HostForm string

// The forms.
const (
	HostRelease  HostForm = "release"
	HostWheel    HostForm = "wheel"
	HostTarballs HostForm = "tarballs"
)

// Lifecycle is one leg.
type Lifecycle struct {
	Scenario scenario.Scenario
	// ScenarioFile and ScenarioLines let findings point into the scenario. The name is "" without a file.
	ScenarioFile  string
	ScenarioLines scenario.Lines
	Case          report.StageID
	HostVersion   string
	Sandbox       string
	Canary        string
	// EarlierHostVersion is that of the host in EarlierToolkit, which is used first and then upgraded from.
	EarlierHostVersion string `json:",omitempty"`
	// ComparesHosts runs the plugin even where its ranges exclude the host, and lists the host's API that it names.
	ComparesHosts bool `json:",omitzero"`
	// Subject is nil for the control, which brings its own no-op bundle.
	Subject    *Source
	UpdateFrom *Source
	With       []Source
	// Control is what the control run reported, and is opaque to the controller.
	Control jsontext.Value `json:",omitzero"`
	// Layers are the optional parts that this leg has. Missing says why others cannot be had.
	Layers  []Layer
	Missing map[Layer]string
}

// Source tells the worker how to get a package.
type Source struct {
	Kind  string
	Input string
	// Upload names the stream of a snapshot (a tar) or of a tarball that the controller holds.
	Upload string
	// Subdir is the package's place in the snapshot, and Prefix its place in the author's repository.
	Subdir, Prefix string
	// LeftOut lists git-ignored files that the snapshot leaves out, to explain a missing one.
	LeftOut []string
	// Ignored lists the git-ignored, uncommitted code that the snapshot has because npm would pack it.
	Ignored []string `json:",omitempty"`
	// Partial says that the snapshot lacks some of the repository's tracked files, because there are too many.
	Partial bool `json:",omitzero"`
	// OutdatedBuild says that the entry is git-ignored and older than the package's code.
	OutdatedBuild bool `json:",omitzero"`
	// URL is a Git remote or a tarball's address; a path alone is a tarball in the registry.
	URL string
	Ref string
}

// GitPack is the file in a snapshot's .git that holds the commit and its trees. It has no index yet.
const GitPack = "objects/pack/pack-head.pack"

// The kinds of source, as reports name them.
const (
	Directory = "local-directory"
	Tarball   = "tarball"
	Npm       = "npm"
	Git       = "git"
)

// Event is a worker's message about its progress.
type Event struct {
	// Begun is the stage that has just started.
	Begun report.StageID `json:",omitzero"`
	// Report is the whole result so far, so that a cut stream still leaves one.
	Report *report.Report `json:",omitzero"`
	// Result ends the job. A stream that ends without one was cut.
	Result *Result `json:",omitzero"`
}

// Result is a job's outcome.
type Result struct {
	// Failure is why a job other than a lifecycle failed.
	Failure  *report.Finding `json:",omitzero"`
	Registry string          `json:",omitzero"`
	Host     *HostInfo       `json:",omitzero"`
	Control  jsontext.Value  `json:",omitzero"`
	// Transient says that a check was unavailable for a reason that may pass, so a control must not be cached.
	Transient bool `json:",omitzero"`
	// Needs is an optional part without which the leg could not be judged; the controller runs it again.
	Needs Layer `json:",omitzero"`
	// UsedAllowances are indexes into allow.findings.
	UsedAllowances []int `json:",omitzero"`
}

// HostInfo describes an installed host.
type HostInfo struct {
	// Version is the one that the host gives itself, and Node that of the Node which runs it.
	Version, Node        string
	Pnpm, Platform, Arch string
	Integrity            string
	Lock                 string
	// Foreign counts the closure's DSH packages by version, where that is not the host's.
	Foreign map[string]int
	// Undated names the packages that could not be resolved as of the release, since the registry gave no dates for them.
	Undated []string
}

// Phase decides what the gateway lets through.
type Phase string

// The phases.
const (
	Installing Phase = "install"
	Running    Phase = "run"
	Ended      Phase = "ended"
)

// Traffic is what the gateway has seen so far.
type Traffic struct {
	Contacts []report.Contact
	// Fault is a failure of the registry since the last look. Waiting says that a request to it is still open.
	Fault   string
	Waiting bool
	// CanarySentTo is a host to which a request carried the canary in the clear.
	CanarySentTo string
}

// ToolkitDir is where a prepared host's tar unpacks to, below the root of the image.
const ToolkitDir = "opt/dsh-testkit"

// EarlierToolkit is the folder, in a toolkit, of the one whose host is upgraded from.
const EarlierToolkit = "earlier"
