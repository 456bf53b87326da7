package page

import (
	"context"
	"time"
)

const (
	// maxSettleRounds ends the wait for a page that answers each response with another request.
	maxSettleRounds = 6
	// lullPatience bounds the wait for the answer to a WebSocket message, which nothing marks as such.
	lullPatience = time.Second
)

// settle returns once the page has drawn the answers to its requests, has run the subject's short timers, and has asked for nothing new.
func (t *tour) settle(ctx context.Context) error {
	for range maxSettleRounds {
		before, messages := t.tab.traffic.counts()
		patience, cancel := t.clock.withTimeout(ctx, max(t.waitUntil-t.clock.now().elapsed, 0))
		t.tab.traffic.drain(patience, t.request.HostHasTimer)
		if messages > t.messages {
			t.messages = messages
			t.clock.awaitLull(patience, lullPatience)
		}
		hasTime := patience.Err() == nil
		cancel()
		ranTimers, err := call[bool](ctx, "catchUp", hasTime)
		if err != nil {
			return err
		}
		if requests, messages := t.tab.traffic.counts(); !ranTimers && requests == before && messages == t.messages {
			break
		}
	}
	t.tab.traffic.prompt()
	return nil
}
