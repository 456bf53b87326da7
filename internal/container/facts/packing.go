package facts

// Packing is how a source became a tarball, or how far it got.
type Packing struct {
	// Ran lists the package's scripts that ran, in order.
	Ran []string `json:",omitempty"`
	// Siblings are the workspace packages that are released with the plugin, packed as it was.
	Siblings []Sibling `json:",omitempty"`
	// Locked holds, for each package that the plugin needs at run time, the versions that a lockfile pins with an integrity hash.
	Locked map[string][]string `json:",omitempty"`
}

// Sibling is a packed member of the plugin's workspace.
type Sibling struct{ Name, Version, Tarball string }
