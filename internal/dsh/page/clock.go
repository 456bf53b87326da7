package page

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/org/dsh-testkit/internal/container/process"
)

const (
	tick = 25 * time.Millisecond
	// worstSlowdown is how many times its limit a wait may last on the wall clock.
	worstSlowdown = 6
)

var (
	errTimeUp  = errors.New("the time is up")
	errStarved = errors.New("the machine is too busy")
)

// clock tells the time as it would pass on a machine with nothing else to do: it stands still while the host or
// the browser waits for a core. So load slows a visit down, and does not change what the visit sees.
type clock struct {
	sample func() process.Activity

	mu      sync.Mutex
	reading reading
	ticked  chan struct{}
	// born holds the time at which each living process was first seen.
	born map[int]time.Duration
}

type reading struct {
	elapsed time.Duration
	// idle is the part of that in which no process had work to do.
	idle time.Duration
}

func newClock(sample func() process.Activity) *clock {
	return &clock{sample: sample, ticked: make(chan struct{})}
}

// start keeps the clock going until the returned func is called.
func (c *clock) start() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for last := c.sample(); sleep(ctx, tick); {
			next := c.sample()
			c.advance(next, next.CPU-last.CPU)
			last = next
		}
	}()
	return stop
}

func (c *clock) advance(activity process.Activity, used time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	born := map[int]time.Duration{}
	for _, pid := range activity.PIDs {
		since, known := c.born[pid]
		if born[pid] = since; !known {
			born[pid] = c.reading.elapsed
		}
	}
	c.born = born
	if activity.Runnable {
		c.reading.elapsed += min(max(used, 0), tick)
	} else {
		c.reading.elapsed += tick
		c.reading.idle += tick
	}
	close(c.ticked)
	c.ticked = make(chan struct{})
}

// read returns the time, and a channel that is closed at the next tick.
func (c *clock) read() (reading, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reading, c.ticked
}

func (c *clock) now() reading {
	now, _ := c.read()
	return now
}

// hasProcessSince reports whether a process that started after the given time is still alive.
func (c *clock) hasProcessSince(since time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, born := range c.born {
		if born > 0 && born >= since {
			return true
		}
	}
	return false
}

// withTimeout ends the context with errTimeUp, or with errStarved when the clock all but stands still.
func (c *clock) withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	end, starved := c.now().elapsed+limit, time.After(limit*worstSlowdown)
	go func() {
		for now, ticked := c.read(); now.elapsed < end; now, ticked = c.read() {
			select {
			case <-ticked:
			case <-starved:
				cancel(errStarved)
			case <-ctx.Done():
				return
			}
		}
		cancel(errTimeUp)
	}()
	return ctx, func() { cancel(nil) }
}

// awaitLull returns once no process has work to do, or at the limit.
func (c *clock) awaitLull(ctx context.Context, limit time.Duration) {
	// One look can miss work that passes from thread to thread.
	const looks = 3
	ctx, cancel := c.withTimeout(ctx, limit)
	defer cancel()
	for calm := 0; calm < looks && sleep(ctx, tick/5); {
		if calm++; c.sample().Runnable {
			calm = 0
		}
	}
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}
