package facts

// Packing is how a source became a tarball, or how far it got.
type Packing struct {
	// Ran lists the package's scripts that ran, in order.
	Ran []string `json:",omitempty"`
	// Siblings are the workspace packages that are released with the plugin, packed as it was.
	Siblings []Sibling `json:",omitempty"`
	// Locked holds, for each package that the plugin needs at run time, the versions that a lockfile pins with an integrity hash.
	Locked map[string][]string `json:",omitempty"`
	// Stop is why there is no tarball.
	Stop *PackFailure `json:",omitempty"`
	// Project is where the development dependencies come from.
	Project PackProject `json:",omitzero"`
	// UnrunBuild is a build script that did not run.
	UnrunBuild string `json:",omitempty"`
	// GitBuild is the script that an install from Git has to run.
	GitBuild string `json:",omitempty"`
}

// Sibling is a packed member of the plugin's workspace.
type Sibling struct{ Name, Version, Tarball string }

// PackProject describes the package manager of a source tree. Its paths start at the package.
type PackProject struct {
	Manager, Root, Lockfile string
	// Declared is the packageManager field, and DeclaredLine its line in the root's manifest.
	Declared     string `json:",omitempty"`
	DeclaredLine int    `json:",omitempty"`
}

// PackStep is one part of packing.
type PackStep string

// The steps, in order.
const (
	FetchSource    PackStep = "fetch"
	ReadManifest   PackStep = "manifest"
	FindScript     PackStep = "find-script"
	MatchLockfile  PackStep = "lockfile"
	RestoreDeps    PackStep = "restore"
	RunScript      PackStep = "script"
	MakeTarball    PackStep = "pack"
	InspectTarball PackStep = "inspect"
)

// PackFailure is a step that did not succeed.
type PackFailure struct {
	Step    PackStep
	Command string `json:",omitempty"`
	// Scripts are those of the package that the step ran, or looked for.
	Scripts []string `json:",omitempty"`
	// Output is what the command printed, or the cause where no command ran.
	Output string `json:",omitempty"`
	Line   int    `json:",omitempty"`
}
