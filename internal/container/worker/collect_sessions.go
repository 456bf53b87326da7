package worker

import (
	"context"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// savedSession is a session that a later boot must be able to open.
type savedSession struct {
	id string
	by facts.Role
}

func (r *run) keepSession(id string) {
	if session := (savedSession{id, r.role}); id != "" && !slices.Contains(r.sessions, session) {
		r.sessions = append(r.sessions, session)
	}
}

func sessionsAfterUpdate(ctx context.Context, r *run) (facts.Sessions, error) {
	if r.old == nil {
		return facts.Sessions{}, errNothingToSee
	}
	return r.openSessions(ctx, "after the update")
}

func sessionsAfterRemoval(ctx context.Context, r *run) (facts.Sessions, error) {
	return r.openSessions(ctx, "after the uninstall")
}

func (r *run) openSessions(ctx context.Context, when string) (facts.Sessions, error) {
	seen := facts.Sessions{When: when}
	for _, session := range r.sessions {
		refusal, err := tell(ctx, r, "while it opened a saved session", func(ctx context.Context) error { return r.live.OpenSession(ctx, session.id) })
		if err != nil {
			return facts.Sessions{}, err
		}
		seen.Opened = append(seen.Opened, facts.OpenedSession{By: session.by, Refusal: refusal})
	}
	return seen, nil
}
