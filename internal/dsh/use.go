package dsh

import (
	"context"
	"path/filepath"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Use makes guesses of one kind, and fills in how each went. It returns the session that has them, if one does.
// When the host ends or hangs, Guessing tells which guess was to blame.
func (i *Instance) Use(ctx context.Context, uses []facts.Use, direct bool) (session string, err error) {
	guesses := make([]map[string]any, len(uses))
	i.firstGuess = i.nextGuess + 1
	for n, use := range uses {
		i.nextGuess++
		guesses[n] = map[string]any{"id": i.nextGuess, "name": use.Name, "input": use.Input}
	}
	answer, err := ask[struct {
		Session  string
		Outcomes []struct {
			facts.Use
			ReadInput bool
		}
	}](ctx, i, "use", map[string]any{"kind": uses[0].Kind, "guesses": guesses, "direct": direct})
	for n, got := range answer.Outcomes[:min(len(answer.Outcomes), len(uses))] {
		use := &uses[n]
		use.Outcome, use.Failures, use.HadEffects, use.FreeText = got.Outcome, got.Failures, got.HadEffects, use.FreeText || got.ReadInput
		use.Why, use.Refused = words.OneLine(i.host.Tidy(got.Why)), i.host.Tidy(got.Refused)
	}
	return answer.Session, err
}

// Guessing returns the index, in the last call of Use, of the guess that the host was last busy with, or -1.
func (i *Instance) Guessing() int { return max(i.Notes().guess-i.firstGuess, -1) }

// GuessWindow tells the probe whether the requests that now reach a plugin's routes follow from guesses.
func (i *Instance) GuessWindow(ctx context.Context, open bool) error {
	_, err := ask[any](ctx, i, "guessWindow", open)
	return err
}

// RouteErrors lists what plugins' route and RPC handlers have thrown since the last call, but for guessed requests of the probe's own.
func (i *Instance) RouteErrors(ctx context.Context) ([]facts.Use, error) {
	return ask[[]facts.Use](ctx, i, "routeErrors", nil)
}

// Converse runs more turns, among them one under each of the presets.
func (i *Instance) Converse(ctx context.Context, presets []string) (facts.Conversation, error) {
	answer, err := ask[struct {
		Turns []struct {
			What string
			Call reportedCall
		}
		RepeatedIDs []string
	}](ctx, i, "converse", map[string]any{"presets": presets})
	seen := facts.Conversation{RepeatedIDs: answer.RepeatedIDs}
	for _, turn := range answer.Turns {
		seen.Turns = append(seen.Turns, facts.NamedTurn{What: turn.What, Call: i.callOf(turn.Call)})
	}
	return seen, err
}

// PassDay fires the plugins' long timers on the virtual clock, and lists those that it did not reach.
func (i *Instance) PassDay(ctx context.Context) ([]facts.Held, error) {
	return ask[[]facts.Held](ctx, i, "passDay", nil)
}

// Functions lists the functions of a plugin that this host has loaded.
func (i *Instance) Functions(ctx context.Context, plugin string) ([]facts.Function, error) {
	return ask[[]facts.Function](ctx, i, "coverage", filepath.Join(i.host.InstallDir(), plugin))
}
