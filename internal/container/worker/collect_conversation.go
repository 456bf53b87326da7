package worker

import (
	"context"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func conversation(ctx context.Context, r *run) (facts.Conversation, error) {
	if !r.live.turnsWork() || r.Scenario.Checks.Use == scenario.Off {
		return facts.Conversation{}, errNothingToSee
	}
	var seen facts.Conversation
	_, err := tell(ctx, r, "during a conversation", r.patiently(ctx, func(ctx context.Context) (err error) {
		seen, err = r.live.Converse(ctx, r.judge.HostPresets())
		return err
	}))
	for _, turn := range seen.Turns {
		if turn.Call.Smooth() {
			r.keepSession(turn.Call.Session)
		}
	}
	return seen, err
}
