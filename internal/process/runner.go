package process

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
)

var errorLine = regexp.MustCompile(`(?i)error\b|ERR[!_]|not found`)

// NoFetchProxy, added to an environment, saves Node the tenth of a second that it spends on the proxy at each start.
// It is for commands that run none of a plugin's code.
const NoFetchProxy = "NODE_USE_ENV_PROXY=0"

// Command is a step of the lifecycle, whose output becomes logs/<Step>.stdout.log and .stderr.log.
type Command struct {
	Step      string
	Argv, Env []string
	Dir       string
	Files     []*os.File
}

// Outcome is how a command ended and what it printed.
type Outcome struct {
	Status
	Stdout, Stderr string
}

// Text returns both streams.
func (o Outcome) Text() string { return o.Stdout + "\n" + o.Stderr }

// Runner runs commands and keeps their logs.
type Runner interface {
	// Run waits for the command. One that fails is an Outcome; an error means that it could not be
	// judged, because of a time limit, a flood of output or the registry.
	Run(context.Context, Command) (Outcome, error)
	// Start leaves the command running. The caller closes it.
	Start(Command) (*Logged, error)
}

// Quote returns the lines of a failed command's output that most likely say why, indented for a finding's fix.
func Quote(output string) string {
	const most, longest = 12, 300
	var lines []string
	for line := range strings.Lines(output[max(len(output)-64<<10, 0):]) {
		line = strings.TrimRight(line, " \r\n")
		if trimmed := strings.TrimSpace(line); trimmed != "" && !strings.HasPrefix(trimmed, "at ") && !strings.Contains(line, "A complete log of this run") {
			lines = append(lines, "  "+strings.ToValidUTF8(line[:min(len(line), longest)], ""))
		}
	}
	// Tools end with pages about having failed; what failed is said first.
	start := max(len(lines)-most, 0)
	if first := slices.IndexFunc(lines, errorLine.MatchString); first >= 0 {
		start = min(start, max(first-2, 0))
	}
	return strings.Join(lines[start:min(start+most, len(lines))], "\n")
}
