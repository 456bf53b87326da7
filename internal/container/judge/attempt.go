package judge

import (
	"fmt"
	"reflect"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// Attempt judges the records of one attempt, in the order in which they were made.
type Attempt struct {
	facts.Setting
	// read returns a file of a package's, for the line that a finding points at.
	read func(pkg *facts.Package, file string) []byte
	runs map[facts.Role]*run
	// gaps says, for each check that does not work without the subject either, why.
	gaps map[string]gap
	// exhausted says that a finding has already named the resource that ran out.
	exhausted bool
	// earlier judges the run on the host that is upgraded from, and has isEarlier set.
	earlier   *Attempt
	isEarlier bool
}

// run is what is known so far of one trip through the host.
type run struct {
	role facts.Role
	// plugins holds several only for the companions. plugin is the one that is being judged.
	plugins []*facts.Plugin
	plugin  *facts.Plugin
	// seen holds the latest facts of each check, by their type.
	seen    map[reflect.Type]any
	refused []facts.Contact

	profile
	inventory *facts.Inventory
	details   Details
	used      ledger
	// failedListeners holds the events whose listeners have a finding.
	failedListeners map[string]bool
	// exercised says that the run has come to using the plugin. unset names a variable that its latest boot lacked.
	exercised bool
	unset     string
}

// Details are the parts of a report that describe the subject without judging it.
type Details struct {
	Subject      report.Subject
	Inventory    report.Inventory
	Residue      []report.Residue
	Network      []report.Contact
	Sandbox      string
	Usage        map[string]report.Usage
	WorkingCalls []report.Call
}

// NewAttempt starts from the records of the control, which are none when the attempt is the control's own.
func NewAttempt(setting facts.Setting, control []facts.Record, read func(*facts.Package, string) []byte) (*Attempt, error) {
	var ofEarlierHost []facts.Record
	if setting.EarlierHostVersion != "" {
		ofEarlierHost, control = keep(control, func(r facts.Record) bool { return r.OnEarlierHost }), keep(control, func(r facts.Record) bool { return !r.OnEarlierHost })
	}
	// The control ran with every check on and nothing declared, whatever this scenario says.
	a := &Attempt{Setting: setting, runs: map[facts.Role]*run{}, gaps: map[string]gap{}}
	a.Scenario, a.read = scenario.Default(), func(*facts.Package, string) []byte { return nil }
	a.Scenario.Profile = setting.Scenario.Profile
	for _, role := range []facts.Role{facts.Control, facts.Companions, facts.OldVersion, facts.Subject} {
		a.runs[role] = &run{role: role, seen: map[reflect.Type]any{}, inventory: &facts.Inventory{}, used: ledger{}, failedListeners: map[string]bool{}}
	}
	for _, record := range control {
		if _, err := a.Judge(record); err != nil {
			return nil, err
		}
	}
	a.Setting, a.read = setting, read
	a.ruleOutGuesses()
	if setting.EarlierHostVersion != "" {
		return a, a.addEarlierHost(ofEarlierHost)
	}
	return a, nil
}

// Wants reports whether a check should look: the scenario has not switched it off, and it works without the subject.
func (a *Attempt) Wants(check string) bool {
	key := checks[check].key
	return key == "" || a.mode(key) != scenario.Off && a.gaps[key] == gap{}
}

// Judge gives the result of one step.
func (a *Attempt) Judge(record facts.Record) (Result, error) {
	if record.OnEarlierHost && a.earlier != nil {
		return a.earlier.Judge(record)
	}
	check, known := checks[record.Check]
	p := &Pass{Attempt: a, run: a.runs[record.Role], stage: record.Stage, key: check.key}
	if !known || p.run == nil {
		return Result{}, fmt.Errorf("there is no check %q of the run %q", record.Check, record.Role)
	}
	p.refused = record.Refused
	if len(record.Seen) > 0 {
		if err := check.judge(p, record); err != nil {
			return Result{}, err
		}
	} else if known := a.gaps[check.key]; known != (gap{}) {
		p.disclose(check.key, known)
		return p.account(record), nil
	}
	if record.Interruption != nil {
		p.halt(p.interrupted(record.Interruption))
	}
	p.noteCoverage(record)
	return p.account(record), nil
}

// Details returns what is known of the subject so far.
func (a *Attempt) Details() Details {
	subject := a.runs[facts.Subject]
	subject.details.Usage = subject.usage()
	return subject.details
}

// last returns the latest facts of the type F in a run, or their zero value.
func last[F any](r *run) F {
	seen, _ := r.seen[reflect.TypeFor[F]()].(F)
	return seen
}
