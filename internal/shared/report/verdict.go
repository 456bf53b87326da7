package report

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Verdict is the result of a run.
type Verdict string

// The verdicts.
const (
	Passed              Verdict = "passed"
	Failed              Verdict = "failed"
	Invalid             Verdict = "invalid"
	InfrastructureError Verdict = "infrastructure_error"
	Unsupported         Verdict = "unsupported"
	Flaky               Verdict = "flaky"
)

// Verdicts lists them by exit code.
var Verdicts = []Verdict{Passed, Failed, Invalid, InfrastructureError, Unsupported, Flaky}

// Invalid is here for a batch, where one bad entry does not stop the others.
var precedence = []Verdict{Passed, Unsupported, Flaky, Failed, Invalid, InfrastructureError}

// ExitCode returns the process status for the verdict. One that is not known is never a success.
func (v Verdict) ExitCode() int {
	if code := slices.Index(Verdicts, v); code >= 0 {
		return code
	}
	return InfrastructureError.ExitCode()
}

// Worse returns whichever of two verdicts takes precedence. One that is not known ranks as its exit code does.
func Worse(a, b Verdict) Verdict {
	rank := func(v Verdict) int { return slices.Index(precedence, Verdicts[v.ExitCode()]) }
	if rank(b) > rank(a) {
		return b
	}
	return a
}

// VerdictOf derives the verdict of one attempt from its stages.
func VerdictOf(stages []Stage) Verdict {
	verdict := Passed
	for _, stage := range stages {
		switch {
		case stage.Status == StatusUnsupported:
			verdict = Worse(verdict, Unsupported)
		case stage.Status == StatusFailed && stage.FailureKind.BlamesPlugin():
			verdict = Worse(verdict, Failed)
		case stage.Status != StatusPassed && stage.Status != StatusSkipped: // a status that is not known is no pass
			verdict = InfrastructureError
		}
	}
	return verdict
}

// SemanticDigest is equal for attempts with the same stage statuses and finding codes.
func (r *Report) SemanticDigest() string {
	var facts []string
	for _, stage := range r.Stages {
		facts = append(facts, fmt.Sprintf("%s=%s", stage.ID, stage.Status))
	}
	for _, finding := range r.Findings {
		facts = append(facts, string(finding.Code))
	}
	slices.Sort(facts)
	return Digest([]byte(strings.Join(slices.Compact(facts), "\n")))
}

// Digest returns data's SHA-256 in the form that reports use.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
