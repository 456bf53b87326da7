package worker

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"reflect"
	"regexp"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/container/observe"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// step collects facts and names their judge.
type step struct {
	check string
	// roles are the runs that take it; none means all.
	roles   []facts.Role
	collect func(context.Context, *run) (jsontext.Value, error)
}

type steps []step

// errNothingToSee is a collector's way to say that it does not apply to this run.
var errNothingToSee = errors.New("nothing to see")

// check pairs a collector with its judge. A collector that is interrupted returns the facts that it has whole, or none.
func check[F any](collect func(context.Context, *run) (F, error), judged judge.Check[F]) step {
	return step{check: judged.Name, collect: func(ctx context.Context, r *run) (jsontext.Value, error) {
		seen, err := collect(ctx, r)
		if err != nil && reflect.ValueOf(seen).IsZero() {
			return nil, err
		}
		text, encodeErr := json.Marshal(seen, facts.Encoding)
		return text, cmp.Or(err, encodeErr)
	}}
}

func (s step) of(roles ...facts.Role) step {
	s.roles = roles
	return s
}

func nothing(context.Context, *run) (struct{}, error) { return struct{}{}, nil }

// take runs one step: it collects, saves the record, has it judged and adds the result to the report.
func (r *run) take(ctx context.Context, s step) judge.Flow {
	if s.roles != nil && !slices.Contains(s.roles, r.role) {
		return judge.Proceed
	}
	record := facts.Record{Stage: r.stage, Role: r.role, Check: s.check, OnEarlierHost: r.onEarlierHost}
	var err error
	if r.judge.Wants(s.check) {
		record.Seen, err = s.collect(ctx, r)
	}
	if r.endedLateByGuess(err) {
		if err = r.relaunch(ctx); err == nil {
			record.Seen, err = s.collect(ctx, r)
		}
	}
	switch {
	case errors.Is(err, errNothingToSee):
		return judge.Proceed
	case r.result.Needs != "" || errors.Is(err, errHalted):
		return judge.Halt
	}
	r.noteCircumstances(&record, err)
	r.save(record)
	result, err := r.judge.Judge(record)
	if err != nil {
		r.result.Failure = new(findingOf(err))
		return judge.Halt
	}
	if r.report.Add(record, result) || result.Flow == judge.Halt {
		r.askForMissingTools(record)
	}
	if record.Interruption != nil && result.Flow == judge.Proceed {
		return r.replaceHost(ctx, s.check)
	}
	return result.Flow
}

// noteCircumstances adds what any step may have to be read against.
func (r *run) noteCircumstances(record *facts.Record, err error) {
	if live := r.live; live != nil {
		r.runner.note(live.Logged)
		if flood := flooding(live.Logged); flood != nil {
			if err = flood; live.Ended() { // it was killed for that, so how it ended says nothing more
				record.Seen = nil
			}
		}
	}
	if err != nil {
		record.Interruption = interruptionOf(err)
	}
	record.Command, record.Files, record.Logs = r.runner.drain()
	if r.Isolated { // otherwise the network is open, and the limits are the caller's machine's
		record.Refused = slices.DeleteFunc(r.contacts(), func(c facts.Contact) bool { return !c.Refused || !c.Running })
		record.Exhausted = observe.Exhausted(r.dir("tooling"), r.Temp)
	}
}

// What a tool that users have, and the slim image lacks, leaves in the output when it is missed.
var toolchainMissing = regexp.MustCompile(`(?i)\b(git|make|python3?|g\+\+|gcc|cc|curl)\b["']?:? (command )?(not found|ENOENT)|gyp ERR!|` +
	`(spawn|run|execute|find)\w* ["'` + "`" + `]?git\b|git executable|Git must be installed`)

// askForMissingTools has the attempt start again when the image, not the plugin, may be what a failed step lacked.
func (r *run) askForMissingTools(record facts.Record) {
	said, _ := json.Marshal(record, facts.Encoding) // it has been encoded before
	if r.Isolated && !slices.Contains(r.Layers, wire.Toolchain) && (toolchainMissing.Match(said) || toolchainMissing.MatchString(r.runner.lastOutput())) {
		r.result.Needs = wire.Toolchain
	}
}

// replaceHost follows a check that took the host down without the subject in it. The other checks still need their baseline.
func (r *run) replaceHost(ctx context.Context, after string) judge.Flow {
	r.discardHosts()
	return r.take(ctx, check(func(ctx context.Context, r *run) (facts.Boot, error) {
		return r.startHost(ctx, r.named("boot")+"-after-"+after)
	}, judge.Boot))
}
