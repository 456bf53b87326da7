package replay

import (
	"encoding/json/v2"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// Step is a record that a test makes up.
type Step facts.Record

// Saw is a step of the subject's in the exercise stage.
func Saw[F any](check judge.Check[F], seen F) Step {
	text, err := json.Marshal(seen, facts.Encoding)
	if err != nil {
		panic(err)
	}
	return Step{Stage: report.Exercise, Role: facts.Subject, Check: check.Name, Seen: text}
}

// Missed is a step that did not look: because it was interrupted or, with nil, because it was not wanted.
func Missed[F any](check judge.Check[F], why *facts.Interruption) Step {
	return Step{Stage: report.Exercise, Role: facts.Subject, Check: check.Name, Interruption: why}
}

// By gives the step to another run.
func (s Step) By(role facts.Role) Step {
	s.Role = role
	return s
}

// In moves the step to another stage.
func (s Step) In(stage report.StageID) Step {
	s.Stage = stage
	return s
}

// Script is an attempt that a test makes up.
type Script struct {
	Attempt
	Plugin *facts.Plugin
	// Files are the source of every package.
	Files map[string]string
}

// NewScript starts an attempt with the default scenario, in which the control and the subject are packed.
func NewScript(subject string) *Script {
	s := &Script{Plugin: NewPlugin(subject), Files: map[string]string{}}
	s.Setting = facts.Setting{Scenario: scenario.Default(), HostVersion: "0.1.0", Isolated: true}
	return s.Then(Packed(facts.Control, NewPlugin("control")))
}

// NewPlugin returns a sound package.
func NewPlugin(name string) *facts.Plugin {
	pkg := &facts.Package{Packed: map[string]bool{"package.json": true, "index.js": true, "patch.yml": true}}
	pkg.Name, pkg.Version, pkg.Main, pkg.Source.Input = name, "1.0.0", "index.js", "./"+name
	return &facts.Plugin{Package: pkg, Bundle: facts.Bundle{Patches: []string{"patch.yml"}}}
}

// Packed is the step that gives a run its packages.
func Packed(role facts.Role, plugins ...*facts.Plugin) Step {
	return Saw(judge.Bundles, plugins).By(role).In(report.Package)
}

// Then adds steps.
func (s *Script) Then(steps ...Step) *Script {
	for _, step := range steps {
		if step.Role == facts.Control {
			s.Control = append(s.Control, facts.Record(step))
		} else {
			s.Records = append(s.Records, facts.Record(step))
		}
	}
	return s
}

// Outcome is the report of a script.
type Outcome struct {
	*report.Report
	t *testing.T
}

// Play judges the script.
func (s *Script) Play(t *testing.T) Outcome {
	t.Helper()
	a := s.Attempt
	a.Records = slices.Insert(slices.Clone(a.Records), 0, facts.Record(Packed(facts.Subject, s.Plugin)))
	r, err := a.Report(func(_ *facts.Package, file string) []byte {
		if text, found := s.Files[file]; found {
			return []byte(text)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return Outcome{r, t}
}

// Has checks that there is one finding, with the code, and each phrase in its message, fix or position. The code "" stands for no finding.
func (o Outcome) Has(code report.Code, phrases ...string) Outcome {
	o.t.Helper()
	if code == "" && len(o.Findings) == 0 {
		return o
	}
	if len(o.Findings) != 1 || o.Findings[0].Code != code {
		o.t.Fatalf("want only %q, got %#v", code, o.Findings)
	}
	f := o.Findings[0]
	for _, phrase := range phrases {
		if text := f.Message + "\n" + f.Fix + "\n" + f.Position().String(); !strings.Contains(text, phrase) {
			o.t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
	return o
}

// Is checks the verdict.
func (o Outcome) Is(verdict report.Verdict) Outcome {
	o.t.Helper()
	if o.Verdict != verdict {
		o.t.Errorf("the verdict is %s, want %s: %#v", o.Verdict, verdict, o.Findings)
	}
	return o
}

// Unmet lists the ids of the assertions that did not pass.
func (o Outcome) Unmet() (ids []string) {
	for _, stage := range o.Stages {
		for _, assertion := range stage.Assertions {
			if assertion.Status != report.StatusPassed {
				ids = append(ids, assertion.ID)
			}
		}
	}
	return ids
}
