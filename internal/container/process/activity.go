package process

import "time"

// Activity is what the worker's descendants are doing at one moment.
type Activity struct {
	// CPU is what the living ones have used so far.
	CPU time.Duration
	// Runnable says that a thread is running, or would be if the machine had a core for it.
	Runnable bool
	PIDs     []int
}
