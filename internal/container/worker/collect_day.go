package worker

import (
	"context"
	"errors"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// day treats long timers as guesses, since they fire in a place without the network or the programs that they may count on.
func day(ctx context.Context, r *run) (seen facts.Day, err error) {
	err = r.guessing(ctx, func() error {
		_, err := tell(ctx, r, "when a long timer of the plugin's fired, on the virtual clock", r.patiently(ctx, func(ctx context.Context) (err error) {
			seen.Unfired, err = r.live.PassDay(ctx)
			return err
		}))
		if interruption, _ := errors.AsType[*facts.Interruption](err); interruption.Excusable() {
			seen.Ending = interruption.Ending
		}
		return err
	})
	return seen, err
}
