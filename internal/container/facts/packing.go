package facts

import "github.com/org/dsh-testkit/internal/shared/wire"

// Packing is how a source became a tarball, or how far it got.
type Packing struct {
	// Ran lists the package's scripts that ran, in order.
	Ran []string `json:",omitempty"`
	// Siblings are the workspace packages that are released with the plugin, packed as it was.
	Siblings []Sibling `json:",omitempty"`
	// Locked holds, for each package that the plugin needs at run time, the versions that a lockfile pins with an integrity hash.
	Locked map[string][]string `json:",omitempty"`
	// Unbuilt lists the files that the host needs and the source did not have before any script ran.
	Unbuilt []string `json:",omitempty"`

	// Stop is why there is no tarball.
	Stop *PackFailure `json:",omitempty"`
	// Needs is a layer that packing stopped for. The attempt has to start again with it.
	Needs wire.Layer `json:",omitempty"`
	// GaveUp is why the tarball holds the source's files as they were, with no script run.
	GaveUp *PackFailure `json:",omitempty"`
	// Prepublish is a failure of prepublishOnly that packing went on past.
	Prepublish *PackFailure `json:",omitempty"`
	// Stale is a lockfile that the install had to do without.
	Stale *StaleLockfile `json:",omitempty"`
}

// Sibling is a packed member of the plugin's workspace.
type Sibling struct{ Name, Version, Tarball string }

// StaleLockfile is a lockfile that disagrees with the manifest.
type StaleLockfile struct {
	// File is a path from the package.
	File, Manager string
	// Declared is the manager that the manifest asks for, if the file is another's.
	Declared string `json:",omitempty"`
	Output   string `json:",omitempty"`
}

// PackStep is one part of packing.
type PackStep string

// The steps, in order.
const (
	FetchSource    PackStep = "fetch"
	ReadManifest   PackStep = "manifest"
	FindScript     PackStep = "find-script"
	RestoreDeps    PackStep = "restore"
	RunScript      PackStep = "script"
	MakeTarball    PackStep = "pack"
	InspectTarball PackStep = "inspect"
)

// PackFailure is a step that did not succeed.
type PackFailure struct {
	Step PackStep
	// Sibling names the workspace package that the step worked on, if not the plugin.
	Sibling string `json:",omitempty"`
	Command string `json:",omitempty"`
	// Scripts are those that the step ran, or looked for.
	Scripts []string `json:",omitempty"`
	// Output is the end of what the command printed, or the cause where no command ran.
	Output string `json:",omitempty"`
	Line   int    `json:",omitzero"`
	// Lack is what the command did not find, and Lacked its particulars: name@version specs, a program, paths or Node's version.
	Lack   PackLack `json:",omitempty"`
	Lacked []string `json:",omitempty"`
}

// PackLack is a kind of thing that a command needed and did not get.
type PackLack string

// The kinds. All but the first are things that the author's own release has.
const (
	// LacksDeclared is a version that a manifest asks for, where nothing shows that it ever existed.
	LacksDeclared PackLack = "declared-version"
	// LacksLocked is a version that a lockfile pins, and LacksIndirect one that another package or a later version vouches for.
	LacksLocked   PackLack = "locked-version"
	LacksIndirect PackLack = "indirect-version"
	LacksProgram  PackLack = "program"
	LacksNetwork  PackLack = "network"
	LacksNode     PackLack = "node"
	LacksHistory  PackLack = "git-history"
	LacksFiles    PackLack = "files"
)

// Excused reports whether the registry, the image or our copy of the source explains the failure.
func (f *PackFailure) Excused() bool { return f.Lack != "" && f.Lack != LacksDeclared }
