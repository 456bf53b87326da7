package github

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// stateVariable names the directory of one use of the action, for the steps after plan.
const stateVariable = "DSH_TESTKIT_STATE"

// state is what one use of the action hands from step to step.
type state struct {
	dir string
	// use counts the action's uses in this job, from 1.
	use int

	Inputs       inputs
	ArtifactName string
	CheckName    string
	// Deadline ends the steps that prepare and run. It is zero without the input timeout-minutes.
	Deadline time.Time
	ExitCode int
	// Problems say why there is no report.
	Problems []problem
	// OwnsOutput is set once the run starts on an empty output directory. Until then the directory
	// may hold a pull request's files, which must be neither believed nor uploaded.
	OwnsOutput bool
}

// problem is a failure that has no report to describe it.
type problem struct {
	report.Position
	Message string
}

// claimState numbers the uses by the directories that they make; the runner empties RUNNER_TEMP for each job.
func (j *job) claimState() (*state, error) {
	parent := filepath.Join(j.Getenv("RUNNER_TEMP"), "dsh-testkit")
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	for use := 1; ; use++ {
		dir := filepath.Join(parent, "use-"+strconv.Itoa(use))
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return &state{dir: dir, use: use}, err
		}
	}
}

func (j *job) loadState() (*state, error) {
	s := &state{dir: j.Getenv(stateVariable)}
	if s.dir == "" {
		return nil, fmt.Errorf("%s is not set; the plan step gives its value", stateVariable)
	}
	data, err := os.ReadFile(s.file())
	if err != nil {
		return nil, err
	}
	return s, json.Unmarshal(data, s)
}

func (s *state) file() string { return filepath.Join(s.dir, "state.json") }

func (s *state) save() error {
	data, err := json.Marshal(s, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return os.WriteFile(s.file(), data, 0o600)
}

func (s *state) fail(verdict report.Verdict, message string) {
	s.ExitCode, s.Problems = verdict.ExitCode(), []problem{{Message: message}}
}

// verdict goes by the exit code, which a run without a report has too.
func (s *state) verdict() report.Verdict {
	if s.ExitCode >= 0 && s.ExitCode < len(report.Verdicts) {
		return report.Verdicts[s.ExitCode]
	}
	return report.InfrastructureError
}

func (s *state) reportPath() string { return filepath.Join(s.Inputs.Output, report.FileName) }

// loadReport returns nil when the run left no report of its own.
func (s *state) loadReport() (*report.Report, error) {
	if !s.OwnsOutput {
		return nil, nil
	}
	r, err := report.Load(s.reportPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return r, err
}

// withinLimit gives a step what the earlier ones have left of the time limit.
func (s *state) withinLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.Deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, s.Deadline)
}
