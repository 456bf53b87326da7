package worker

import (
	"context"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// turn runs once in each boot, for whichever check needs it first.
func turn(ctx context.Context, r *run) (facts.Call, error) {
	if r.live.turn != nil {
		return *r.live.turn, nil
	}
	call, _, err := ask(ctx, r, "during an agent turn", func(ctx context.Context) (facts.Call, error) { return r.live.CallBuiltIn(ctx, false) })
	if err != nil {
		return facts.Call{}, err
	}
	r.live.turn = &call
	if r.scanForCanary("the result of "+call.Tool, call); call.Smooth() {
		r.turnsWorked = true
		r.keepSession(call.Session)
	}
	return call, nil
}

// turnsWork reports whether calls can go through agent turns. If not, they go straight to the tools.
func (h *liveHost) turnsWork() bool { return h.turn != nil && h.turn.Smooth() }

func declaredCalls(ctx context.Context, r *run) (results []facts.Call, err error) {
	direct := !r.live.turnsWork()
	if r.role == facts.Control || r.role == facts.Companions {
		if direct { // the subject's calls will go this way, and what the host stores for one is no residue
			_, _, _ = ask(ctx, r, "", func(ctx context.Context) (facts.Call, error) { return r.live.CallBuiltIn(ctx, true) })
		}
		return nil, errNothingToSee
	}
	r.provideSamples()
	for _, call := range r.Scenario.Exercise {
		result, _, err := ask(ctx, r, "during the call of "+call.Tool, func(ctx context.Context) (facts.Call, error) { return r.live.Call(ctx, call, direct) })
		if err != nil {
			return results, err
		}
		r.scanForCanary("the result of "+call.Tool, result)
		results = append(results, result)
	}
	return results, nil
}
