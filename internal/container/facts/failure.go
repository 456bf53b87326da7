package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/words"
)

// Failure is the root cause of a JavaScript error. Its paths start at the folder that plugins are installed in.
type Failure struct {
	Name, Code, Message string
	// Frames are the stack's lines in installed packages, innermost first.
	Frames []Frame
	// HasStack says that there was one at all, and Wrapped that another error was thrown with this one as its cause.
	HasStack, Wrapped bool
	// Row is the row that the host was loading, if it says so.
	Row string
	// Cause is what the message means, where the adapter knows its wording.
	Cause Cause
}

// Frame is one line of a stack.
type Frame struct {
	Path         string
	Line, Column int
}

// Sentence gives the error as a finding quotes it.
func (f Failure) Sentence() string {
	text := cmp.Or(f.Message, "an error with no message")
	if f.Name != "" && f.Name != "Error" && !strings.HasPrefix(text, f.Name) {
		text = f.Name + ": " + text
	}
	return strings.TrimSuffix(words.OneLine(text), ".")
}

// Refusal is an error that the probe ran into while it used the host. The host is still running.
type Refusal []Failure

func (r Refusal) Error() string { return r[0].Sentence() }

// Cause is an error's meaning. Each kind says which fields it fills.
type Cause struct {
	Kind           CauseKind
	Name, Of       string
	File, Importer string
	// InHost says that the module in question is one of the host's.
	InHost  bool
	Claims  []Origin
	Pending []LiveRow
}

// Circumstantial reports whether the cause is something that the container lacks, and that users may have.
func (c Cause) Circumstantial() bool {
	return c.Kind == ProgramMissing || c.Kind == Offline || c.Kind == LibraryMissing
}

// CauseKind is a kind of error that the adapter can tell by its wording.
type CauseKind string

// The causes.
const (
	NameTaken        CauseKind = "name taken"         // Name, Of (such as "tool"), and the Claims that plugins made to it
	ServicePending   CauseKind = "service pending"    // Pending
	ClientMissing    CauseKind = "client missing"     //
	ImportMissing    CauseKind = "import missing"     // File, Importer, and the Name as it was written
	PackageMissing   CauseKind = "package missing"    // Name as it was written, the package that it is Of, Importer, InHost
	RowModuleMissing CauseKind = "row module missing" // Name
	AssetMissing     CauseKind = "asset missing"      // File
	SubpathMissing   CauseKind = "subpath missing"    // Name, Of
	ExportMissing    CauseKind = "export missing"     // Name, Of, InHost
	NotInjected      CauseKind = "not injected"       // Name
	MethodMissing    CauseKind = "method missing"     // Name
	ConfigRefused    CauseKind = "config refused"     //
	NoPluginExported CauseKind = "no plugin exported" //
	LibraryMissing   CauseKind = "library missing"    // Name, of a shared library or of a version of one
	EventUnknown     CauseKind = "event unknown"      // Name
	ModelUnavailable CauseKind = "model unavailable"  //
	PathEncoded      CauseKind = "path encoded"       // a URL's path was used as a file's
	ProgramMissing   CauseKind = "program missing"    //
	Offline          CauseKind = "offline"            //
	// Errors that the JavaScript engine raises, and Node's about an argument.
	UndefinedName CauseKind = "undefined name"
	// NotCallable is a named method that is not there. One that parsed input might lack is an EngineError.
	NotCallable       CauseKind = "not callable"
	EngineError       CauseKind = "engine error"
	ArgumentUndefined CauseKind = "argument undefined"
)

// Origin is the line of a plugin that was on the stack.
type Origin struct {
	Owner, File  string
	Line, Column int
	// Dependency is set when no line of the plugin's own was on the stack, but one of this package's.
	Dependency string
	Caller     Caller
	// AtImport says that a module was being evaluated, which happens once in a process.
	AtImport bool
	// Guessed says that the call follows from guessed input.
	Guessed bool
}

// Caller is whose code made a call itself.
type Caller string

// ByDependency is a call from one of the plugin's libraries. The others are "plugin", "host" and "node".
const ByDependency Caller = "dependency"

// Ending is all that is known of why a host ended.
type Ending struct {
	Fatal []Failure
	// ExitedAt is the plugin's call of process.exit.
	ExitedAt *Origin
	Code     int
	Signal   string
	// LastWords is the most telling line of its standard error.
	LastWords string
}

// OK reports whether the host ended as it does when it is told to.
func (e *Ending) OK() bool { return e.Code == 0 && e.Signal == "" }

// Deliberate reports whether something asked for the end, with no error behind it.
func (e *Ending) Deliberate() bool {
	return len(e.Fatal) == 0 && slices.Contains([]string{"", "SIGTERM", "SIGINT", "SIGHUP", "SIGKILL"}, e.Signal)
}

// Circumstantial reports whether the host fell over something that the container lacks.
func (e *Ending) Circumstantial() bool { return len(e.Fatal) > 0 && e.Fatal[0].Cause.Circumstantial() }
