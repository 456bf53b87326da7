package worker

import (
	"context"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
)

func toggle(ctx context.Context, r *run) (seen facts.Toggle, err error) {
	rows := r.judge.ActiveRows(r.role)
	if len(rows) == 0 {
		return seen, nil
	}
	refusal, err := tell(ctx, r, "while the plugin was switched off and on", r.patiently(ctx, func(ctx context.Context) (err error) {
		seen, err = r.live.Toggle(ctx, r.plugin().Name, rows)
		return err
	}))
	if err != nil {
		return facts.Toggle{}, err
	}
	seen.Switched, seen.Refusal = rows, refusal
	r.live.leakedProcesses = slices.ContainsFunc(seen.Left, func(left facts.Held) bool { return left.Kind == facts.KindProcess && !left.Origin.Guessed })
	return seen, nil
}
