package worker

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// savedSession is a session that a later boot must be able to open.
type savedSession struct {
	id string
	by role
}

func (l *lifecycle) exercise(ctx context.Context) error {
	if err := l.check(ctx, "turn", "an agent turn calls a built-in tool and completes", l.turn); err != nil {
		return err
	}
	if !l.isLearning() {
		if err := l.makeDeclaredCalls(ctx); err != nil {
			return err
		}
	} else if !l.live.turnsWork { // declared calls will go this way, and what the host stores for one is no residue
		_, _ = ask(ctx, l, "during the call of a built-in tool", l.live.CallBuiltIn)
	}
	if err := l.settle(ctx); err != nil {
		return err
	}
	if err := l.refreshInventory(ctx); err != nil {
		return err
	}
	if l.role == asControl {
		l.host.Baseline.ModulesInUse = l.loadedModules(ctx)
	}
	if l.role == asSubject {
		if err := l.trial.CheckRows(l.live.inventory.Rows, l.live.Instance); err != nil {
			return err
		}
		l.judgeInventory()
		l.judgeExposedPorts()
	}
	if l.role != asSubject && l.role != asControl {
		return nil
	}
	err := l.check(ctx, "toggle", "the plugin switches off without leaks, and on again", l.toggle)
	done := []string{words.Count(len(l.Scenario.Exercise), "declared call")}
	if l.live.turnsWork {
		done = slices.Insert(done, 0, "an agent turn")
	}
	if l.report.CheckCoverage["toggle"].Available {
		done = append(done, "switched off and on")
	}
	l.summarize("%s", strings.Join(done, ", "))
	return err
}

// settle has a limit of its own, since the wait is ours and bootMs may be shorter than it.
func (l *lifecycle) settle(outer context.Context) error {
	const longestDeferral = 5 * time.Second
	return l.tell(outer, "while the work that the plugin had put off ran", func(context.Context) error {
		ctx, cancel := context.WithTimeoutCause(outer, longestDeferral+l.Scenario.Timeouts.Boot.Duration(), errTimeLimit)
		defer cancel()
		return l.live.Settle(ctx)
	})
}

// firstTurn runs the turn once in each boot, for whichever check needs it first.
func (l *lifecycle) firstTurn(ctx context.Context) (dsh.CallResult, error) {
	if l.live.turn == nil {
		l.live.turn = sync.OnceValues(func() (dsh.CallResult, error) { return ask(ctx, l, "during an agent turn", l.live.Turn) })
	}
	return l.live.turn()
}

func (l *lifecycle) turn(ctx context.Context) ([]report.Finding, error) {
	turn, err := l.firstTurn(ctx)
	if refusal, ok := errors.AsType[dsh.Refusal](err); ok {
		return []report.Finding{l.trial.AgentFailure(refusal, l.live.Notes())}, nil
	}
	if err != nil {
		return nil, err
	}
	if turn.Rerouted() {
		return nil, gap("a plugin sends turns to a real model, which needs a key")
	}
	l.seen.noteResult(l, "the result of "+turn.Tool, turn)
	if finding, failed := l.trial.CheckTurn(turn); failed {
		return []report.Finding{finding}, nil
	}
	if l.role == asControl && (!turn.Answered || turn.IsError) {
		return nil, gap("its built-in tool " + turn.Tool + " does not answer")
	}
	l.live.turnsWork = true
	l.sessions = append(l.sessions, savedSession{turn.Session, l.role})
	if l.role == asSubject {
		l.add(l.trial.SwallowedErrors(turn)...)
	}
	return nil, nil
}

func (l *lifecycle) toggle(ctx context.Context) ([]report.Finding, error) {
	rows := l.trial.ActiveRows(l.live.inventory.Rows)
	if len(rows) == 0 {
		return nil, notApplicable("the plugin has no active row to switch")
	}
	result, err := ask(ctx, l, "while the plugin was switched off and on", func(ctx context.Context) (dsh.ToggleResult, error) {
		return l.live.Toggle(ctx, l.subject.Name, rows)
	})
	if refusal, ok := errors.AsType[dsh.Refusal](err); ok {
		return []report.Finding{report.ToggleFailed.Errorf("Switching the plugin off and on fails: %v.", refusal)}, nil
	}
	if err != nil {
		return nil, err
	}
	if len(result.OffFailures) == 0 && len(l.trial.ActiveRows(result.RowsWhileOff)) >= len(rows) {
		return nil, gap("the plugin's rows stay active when they are disabled")
	}
	for _, left := range result.Left {
		if left.Kind == "process" {
			l.seen.leakedCommands = append(l.seen.leakedCommands, left.Name)
		}
	}
	return l.trial.CheckToggle(result, l.live.inventory), nil
}

// checkSessions opens the sessions that earlier boots saved.
func (l *lifecycle) checkSessions(ctx context.Context, when string) error {
	if l.installed && l.old == nil {
		return nil
	}
	return l.check(ctx, "sessions", "saved sessions open "+when, func(ctx context.Context) ([]report.Finding, error) {
		opened := 0
		for _, session := range l.sessions {
			err := l.tell(ctx, "while it opened a saved session", func(ctx context.Context) error { return l.live.OpenSession(ctx, session.id) })
			switch refusal, refused := errors.AsType[dsh.Refusal](err); {
			case refused && session.by == asCompanions:
				return nil, gap("the sessions of the companions alone do not open: " + refusal.Error())
			case refused && !l.seen.sessionRefused:
				l.seen.sessionRefused = true
				return []report.Finding{l.trial.SessionFailure(refusal, when)}, nil
			case err != nil && !refused:
				return nil, err
			case session.by != asCompanions:
				opened++
			}
		}
		switch {
		case opened > 0:
			return nil, nil
		case l.installed || l.stageFailed():
			return nil, notApplicable("no agent turn completed, so there was no session to open")
		case l.Scenario.Checks.Turn == scenario.Off:
			return nil, gap("checks.turn is off, so there was no session to open")
		}
		return nil, gap("no agent turn completed, so there was no session to open")
	})
}

// stageFailed reports whether the plugin has already failed, or has refused to boot as expected.
func (l *lifecycle) stageFailed() bool {
	return l.refused || report.VerdictOf(l.report.Stages) != report.Passed
}
