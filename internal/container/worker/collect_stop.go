package worker

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/observe"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

const (
	// A host that has failed gets this long to stop before it is killed.
	brokenHostPatience scenario.Milliseconds = 2000
	// A child that was told to stop gets this long to do so. Only one that never stops waits it out.
	strayGrace = 10 * time.Second
)

// stop ends the running host as a user would, and looks at what it leaves.
func stop(ctx context.Context, r *run) (facts.Stop, error) {
	live := r.live
	defer r.closeHost()
	live.browser.close()
	r.noteFunctions(ctx)
	seen := facts.Stop{AfterFailure: r.failed, DiedEarly: live.Ended()}
	patience := r.Scenario.Timeouts.Cleanup
	if r.failed {
		patience = min(patience, brokenHostPatience)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience.Duration(), errTimeLimit)
	defer cancel()
	live.Terminate()
	_, err := live.Wait(ctx)
	r.runner.note(live.Logged)
	seen.Ending, seen.Confined = live.Ending(), r.confinements()
	process.KillTrees(r.effects().processes)
	seen.DiedEarly = seen.DiedEarly && (r.guessed == nil || !seen.Ending.Deliberate())
	// A host that was killed, or that crashed, had no chance to clear up after the plugin.
	r.disk.unclean = r.disk.unclean || seen.DiedEarly || !seen.Ending.OK() || live.inventory == nil
	switch {
	case r.failed || seen.DiedEarly:
		return seen, nil
	case errors.Is(err, errTimeLimit):
		seen.Ignored = patience
	case err != nil:
		return facts.Stop{}, err
	case live.leakedProcesses:
		seen.Strays = r.strays(0)
	default:
		seen.Strays = r.strays(strayGrace)
	}
	return seen, flooding(live.Logged)
}

func (r *run) confinements() (all []facts.Confinement) {
	inTemp := regexp.MustCompile(`(?:^|[\s='"])(` + regexp.QuoteMeta(r.Temp) + `/[^\s'"]+)`)
	for _, confined := range r.live.Notes().Confined {
		all = append(all, facts.Confinement{Origin: confined.Origin})
		if match := inTemp.FindStringSubmatch(strings.Join(confined.Argv, " ")); match != nil {
			all[len(all)-1].TempPath = match[1]
		}
	}
	return all
}

// strays lists the processes that outlived their command, or gives nil when the scenario does not ask.
func (r *run) strays(grace time.Duration) *facts.Strays {
	if observers := r.Scenario.Observers; observers.Process == scenario.Off && observers.Ports == scenario.Off {
		return nil
	}
	seen := &facts.Strays{}
	for _, stray := range process.Strays(grace) {
		listening, _ := observe.ListeningPorts([]int{stray.PID}) // the process is reported all the same
		seen.Processes = append(seen.Processes, facts.Stray{Command: r.host.Tidy(stray.Command), Ports: listening})
	}
	return seen
}
