package page

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/cdproto/network"

	"github.com/org/dsh-testkit/internal/container/process"
)

// machine starts a clock for processes that wait for a core while starved is set, and are idle otherwise.
func machine(t *testing.T) (c *clock, starved *atomic.Bool) {
	starved = &atomic.Bool{}
	c = newClock(func() process.Activity { return process.Activity{Runnable: starved.Load()} })
	t.Cleanup(c.start())
	return c, starved
}

func requestFor(id, path string) *network.EventRequestWillBeSent {
	return &network.EventRequestWillBeSent{
		RequestID: network.RequestID(id), Type: network.ResourceTypeFetch, DocumentURL: "http://host/",
		Request: &network.Request{Method: "GET", URL: "http://host" + path},
	}
}

func TestDrain_GivesUpOnlyOnWhatNobodyWorksOn(t *testing.T) {
	for name, test := range map[string]struct {
		starved, hasTimer bool
		answerAfter       time.Duration
		abandoned         bool
	}{
		"a starved host":           {starved: true, answerAfter: time.Minute},
		"a short timer":            {hasTimer: true, answerAfter: 2 * time.Second},
		"a long poll":              {answerAfter: time.Second, abandoned: true},
		"timers that never answer": {hasTimer: true, answerAfter: time.Minute, abandoned: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				clock, starved := machine(t)
				starved.Store(test.starved)
				traffic := newTraffic(clock)
				traffic.handle(requestFor("1", "/badges"))
				answer := time.AfterFunc(test.answerAfter, func() { traffic.handle(&network.EventLoadingFinished{RequestID: "1"}) })
				traffic.drain(t.Context(), func(context.Context) bool { return test.hasTimer })
				if early, paths := answer.Stop(), traffic.takeUnanswered(); early != test.abandoned || slices.Contains(paths, "/badges") != test.abandoned {
					t.Errorf("went on early: %t; unanswered: %q", early, paths)
				}
			})
		})
	}
}

func TestTraffic_TellsAPollFromAnAnswerToTheTour(t *testing.T) {
	traffic := newTraffic(newClock(nil))
	ask := func(id, path string) bool {
		traffic.handle(requestFor(id, path))
		defer traffic.handle(&network.EventLoadingFinished{RequestID: network.RequestID(id)})
		return traffic.pending[network.RequestID(id)].isPoll
	}
	first := ask("1", "/badges?since=1")
	traffic.prompt()
	prompted, unprompted, other := ask("2", "/badges?since=2"), ask("3", "/badges?since=3"), ask("4", "/ribbons")
	if first || prompted || !unprompted || other {
		t.Errorf("taken for polls: %t, %t, %t, %t", first, prompted, unprompted, other)
	}
}

func TestClock_TellsAStarvedWaitFromOneThatRanOut(t *testing.T) {
	for isStarved, want := range map[bool]error{true: errStarved, false: errTimeUp} {
		synctest.Test(t, func(t *testing.T) {
			clock, starved := machine(t)
			starved.Store(isStarved)
			ctx, cancel := clock.withTimeout(t.Context(), time.Second)
			defer cancel()
			if <-ctx.Done(); !errors.Is(context.Cause(ctx), want) {
				t.Errorf("got %v, want %v", context.Cause(ctx), want)
			}
		})
	}
}
