package dsh

import (
	"fmt"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// UntestedBackend warns that a plugin which confines children ran under only one of the host's two sandbox backends.
func UntestedBackend(ran string, confined report.Confinement) report.Finding {
	other := scenario.Bwrap
	if ran == scenario.Bwrap {
		other = scenario.Landlock
	}
	untested := report.SandboxUntested.Warnf("The plugin confines child processes, and was tested under %s but not under %s.", ran, other)
	if confined.TempPath != "" && other == scenario.Bwrap {
		untested.Message += fmt.Sprintf(" It hands one %s, which bwrap's private /tmp hides unless that directory is bound.", confined.TempPath)
	}
	return untested.At(report.Position{File: confined.File, Line: confined.Line})
}

// ContrastBackends adds to an error that the plugin passes under the other backend, and why where that is known.
func ContrastBackends(f report.Finding, failing, passing string, confined *report.Confinement) report.Finding {
	f.Message = fmt.Sprintf("It fails under %s and passes under %s. %s", failing, passing, f.Message)
	if failing != scenario.Bwrap || confined == nil || confined.TempPath == "" {
		return f
	}
	f.Message += fmt.Sprintf(" bwrap gives a confined child an empty private /tmp, so it does not see %s.", confined.TempPath)
	if confined.File != "" {
		f = f.At(report.Position{File: confined.File, Line: confined.Line})
	}
	return f.WithFix("Keep those files in the workspace, or bind their one directory into the child:\n" +
		"if (basename(argv[0]) === 'bwrap') argv.splice(argv.indexOf('--'), 0, '--bind', dir, dir)")
}
