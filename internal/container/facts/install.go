package facts

import "github.com/org/dsh-testkit/internal/shared/wire"

// Sources is where the subject comes from.
type Sources struct{ Subject *wire.Source }

// Plugin is a package, with what its manifest tells the host.
type Plugin struct {
	*Package
	Bundle Bundle
}

// Bundle is the host's part of a manifest.
type Bundle struct {
	Patches []string
	// HasClient says that a browser half is declared, and Client is the file that is exported as one.
	HasClient bool
	Client    string
	// Ranges are those of the host's version that it declares, and Excluding is the first that leaves this host out.
	Ranges    []string
	Excluding *HostRange
}

// HostRange is a range of host versions, under a name in a section of the manifest.
type HostRange struct{ Section, Name, Range string }

func (r HostRange) String() string {
	if r.Section == "engines" {
		return "range " + r.Range + " of engines." + r.Name
	}
	return "peer range " + r.Range + " of " + r.Name
}

// Entry returns the file that the package's name leads to.
func (p *Plugin) Entry() string { return p.Export(".") }

// Install is one use of the host's command that adds a plugin.
type Install struct {
	Failure *InstallFailure
	// Listed says that the profile now names the plugin as a bundle. Version is the one on disk.
	Listed  bool
	Version string
	// Output is an excerpt of what the command printed, where that may explain something.
	Output string
	Strays *Strays
}

// InstallFailure is why the package manager stopped.
type InstallFailure struct {
	Reason string
	// BlockedBuilds are the packages whose install scripts it refused.
	BlockedBuilds []string
	// Missing lists what the registry does not have.
	Missing []MissingPackage
	// WrongPlatform says that a package is for another system or processor, and HostRefused that the host turned it down for its peer range.
	WrongPlatform, HostRefused bool
}

// MissingPackage is a package, or a version or range of one.
type MissingPackage struct {
	Name, Version string
	// Listed says that the registry names the version and serves no tarball for it.
	Listed bool
	// Superseded says that it has a later one. Mirrors often keep only some versions.
	Superseded bool
}

func (m MissingPackage) String() string {
	if m.Version == "" {
		return m.Name
	}
	return m.Name + "@" + m.Version
}

// Removal is one use of the host's command that removes a plugin.
type Removal struct {
	Failure     string
	StillListed bool
}

// Config is the profile as the host assembles it.
type Config struct {
	Failure *PatchFailure
	Rows    []ConfigRow
	Ignored []IgnoredEntry
	// HostCopies are the packages in the profile that replace one which the host itself is loaded from.
	HostCopies []string
}

// ConfigRow is one row of the assembled config.
type ConfigRow struct {
	ID, Module string
	// Bundle is the package that inserted it.
	Bundle string
	// Digest covers its settings, to tell when a patch has changed them.
	Digest string
}

// Key identifies the row across runs. The host gives a row without an id a random one.
func (r ConfigRow) Key() string {
	if r.ID == "" {
		return r.Module
	}
	return r.ID
}

// IgnoredEntry is an entry of a bundle's patch that the host skipped.
type IgnoredEntry struct{ Bundle, Reason, ID string }

// PatchFailure is why the host cannot assemble the profile.
type PatchFailure struct {
	Patch, Reason string
	// Line is set for a syntax error.
	Line int
	// ListRefused says that the bundle names several patches, and this host takes one.
	ListRefused bool
}

// GitInstall is a README's instruction to install the plugin from Git.
type GitInstall struct {
	Spec, Readme string
	Line         int
	// Uncommitted lists the files that the host needs and the repository lacks.
	Uncommitted []string
}
