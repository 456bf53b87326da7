package worker

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/guess"
)

// This many guesses go into one request, and for tools into one turn.
const guessesAtOnce = 25

// use makes every guess, and then the first for each offer again: what fails only later must not owe that to the others.
func use(ctx context.Context, r *run) (facts.Uses, error) {
	if r.role == facts.Control {
		return r.guessBuiltIn(ctx)
	}
	if r.role == facts.OldVersion && len(r.Scenario.Exercise)+len(r.Scenario.HTTP.Routes)+len(r.Scenario.Browser.Expect) > 0 {
		return nil, errNothingToSee // the scenario's expectations are of the data that its own calls store
	}
	var firsts, others facts.Uses
	for _, offer := range r.judge.Offers(r.role) {
		guesses := guessesFor(offer)
		firsts, others = append(firsts, guesses[0]), append(others, guesses[1:]...)
	}
	r.repeatable = firsts
	made, err := r.guessAll(ctx, slices.Concat(firsts, others))
	if err != nil {
		return made, err
	}
	again, err := r.guessAll(ctx, r.repeatable)
	return append(made, again...), err
}

func (r *run) guessBuiltIn(ctx context.Context) (facts.Uses, error) {
	if !r.live.turnsWork() {
		return nil, nil
	}
	made, _, err := r.guessBatch(ctx, facts.Uses{{Kind: facts.KindTool, Name: r.live.turn.Tool, Input: map[string]any{}}})
	return made, err
}

// useAgain returns the collector of a later round.
func useAgain(after string) func(context.Context, *run) (facts.UsesAgain, error) {
	return func(ctx context.Context, r *run) (facts.UsesAgain, error) {
		if r.live == nil || len(r.repeatable) == 0 {
			return facts.UsesAgain{}, errNothingToSee
		}
		uses, err := r.guessAll(ctx, r.repeatable)
		return facts.UsesAgain{After: after, Uses: uses}, err
	}
}

// guessAll makes guesses for a tenth of the attempt's time at most, and counts the rest as left out.
func (r *run) guessAll(ctx context.Context, wanted facts.Uses) (made facts.Uses, err error) {
	todo := slices.Clone(wanted)
	deadline := time.Now().Add(r.Scenario.Timeouts.Overall.Duration() / 10)
	goesOn := func() bool {
		return len(todo) > 0 && time.Now().Before(deadline) && r.effects().relaunches < mostRelaunches
	}
	for err == nil && goesOn() {
		err = r.guessing(ctx, func() (err error) {
			for r.writeSamples(); err == nil && goesOn(); {
				var batch facts.Uses
				batch, todo, err = r.guessBatch(ctx, todo)
				made = append(made, batch...)
			}
			return err
		})
	}
	for _, left := range todo {
		left.Outcome, left.Why = facts.Unreached, "it was left out, to keep within the time limit"
		made = append(made, left)
	}
	return made, err
}

// guessBatch makes the first guesses that are of one kind. What hangs, or ends the host, is not asked for again.
func (r *run) guessBatch(ctx context.Context, todo facts.Uses) (made, rest facts.Uses, err error) {
	size := 1
	for size < min(len(todo), guessesAtOnce) && todo[size].Kind == todo[0].Kind {
		size++
	}
	made, rest = slices.Clone(todo[:size]), todo[size:]
	var session string
	refusal, err := tell(ctx, r, "during a guessed use", r.patiently(ctx, func(ctx context.Context) (err error) {
		session, err = r.live.Use(ctx, made, !r.live.turnsWork())
		return err
	}))
	if interruption, ok := errors.AsType[*facts.Interruption](err); ok && interruption.OfHost() && r.live.Guessing() >= 0 {
		// The others go again, in the next host. The judge decides what this ending means.
		culprit := made[r.live.Guessing()]
		if culprit.Outcome, culprit.Ending = facts.EndedHost, interruption.Ending; culprit.Ending == nil {
			culprit.Outcome = facts.Cancelled
		}
		made, rest, err = facts.Uses{culprit}, todo, &facts.Interruption{Kind: facts.HostSilent}
	} else if err != nil {
		return nil, rest, err
	}
	for i, use := range made {
		if refusal != nil {
			made[i].Outcome, made[i].Why = facts.Unreached, refusal.Error()
		} else if use.Outcome == facts.Cancelled || use.Outcome == facts.EndedHost {
			isSame := func(other facts.Use) bool { return other.Kind == use.Kind && other.Name == use.Name }
			rest, r.repeatable = slices.DeleteFunc(slices.Clone(rest), isSame), slices.DeleteFunc(slices.Clone(r.repeatable), isSame)
		}
	}
	r.keepSession(session)
	return made, rest, err
}

// writeSamples puts the files that guessed paths name into the workspace.
func (r *run) writeSamples() {
	dir := filepath.Join(r.watched["workspace"], guess.Folder)
	_ = os.MkdirAll(dir, 0o755) // a guess may have put anything in its place, and then paths merely lead nowhere
	for name, content := range guess.Files {
		_ = os.Remove(filepath.Join(dir, name))
		_ = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)
	}
}

// provideSamples lets a guessed call that was pasted into the scenario find its files.
func (r *run) provideSamples() {
	if calls, _ := json.Marshal(r.Scenario.Exercise, facts.Encoding); bytes.Contains(calls, []byte(guess.Folder)) { // they came from JSON
		defer r.watchEffects()()
		r.writeSamples()
	}
}
