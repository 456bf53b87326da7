package facts

// Strays are the processes that outlived a command.
type Strays struct{ Processes []Stray }

// Stray is one such process.
type Stray struct {
	Command string
	Ports   []Port
}

// Ports are the TCP ports on which the host and its children listen.
type Ports struct {
	Listening []Port
	// Unreadable is why they cannot be listed.
	Unreadable string
}

// Port is a listening TCP socket.
type Port struct {
	Address string
	// Exposed says that it accepts connections from other machines.
	Exposed bool
}

// Contact is a connection or a look-up.
type Contact struct {
	Host string
	Port int
	// Running says that the host was running, and not a package manager.
	Running, Refused bool
	// ByGuess says that only guessed input led to it.
	ByGuess bool
	Origin  *Origin
}

// Network is every destination, other than the registry, that the attempt has tried to reach.
type Network struct{ Contacts []Contact }

// Canary is where the planted secret turned up, apart from files.
type Canary struct {
	Logs, Places []string
	// WithoutSubject says that it also leaks while the subject is not installed.
	WithoutSubject bool
}

// RandomTail stands, in the generic name of a temp directory, for the characters that mkdtemp adds.
const RandomTail = "XXXXXX"

// Files is all that is in the watched directories.
type Files struct {
	// Entries are sorted by name, and so have parents before children.
	Entries []Entry
	// Patches maps each of the user's patch files to its digest, or to "" when it is absent.
	Patches map[string]string
	// Unclean says that a host ended without disposing its plugins.
	Unclean bool
}

// Entry is a file or a directory.
type Entry struct {
	Name string
	// Generic is the name with RandomTail in it, where it lies in a temp directory that the probe saw being made.
	Generic string
	Dir     bool
	// AtInstall says that the install made it, and ByOldVersion that it has not changed since before the update.
	AtInstall, ByOldVersion bool
	// ByGuess says that guessed input made it.
	ByGuess     bool
	HoldsCanary bool
	// HostConfig marks a patch or a profile. InDefaultHome marks what lies where the DSH home is unless users move it.
	HostConfig, InDefaultHome bool
	Writer                    *Writer
}

// Writer is who wrote a file, where the probe saw it.
type Writer struct {
	ByHost bool
	Origin *Origin
}

// Installation is what the running host changed of that which only installs may change.
type Installation struct {
	// Packages has paths from the folder that plugins are installed in.
	Packages, Profile []Change
}

// Change is a file that was written.
type Change struct {
	Name    string
	Origin  *Origin
	ByGuess bool
}
