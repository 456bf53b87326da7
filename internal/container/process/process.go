// Package process starts the worker's commands and keeps track of everything that they leave behind.
//
// The worker is the init process of its container, or a subreaper on the local runner. Either way every
// descendant ends up as its child, so this package reaps them all, and nothing else in a worker may wait for one.
package process

import (
	"context"
	"io"
	"os"
	"sync"
	"time"
)

// Spec describes a command. Argv[0] is looked up in the PATH of Env.
type Spec struct {
	Argv, Env      []string
	Dir            string
	Stdout, Stderr io.Writer
	// Files become descriptors 3 and up, and are closed in the worker.
	Files []*os.File
}

// Status is how a command ended: with an exit code, or by a signal.
type Status struct {
	Code   int
	Signal string
}

// OK reports whether the command succeeded.
func (s Status) OK() bool { return s == Status{} }

// Process is a started command, in a session of its own.
type Process struct {
	pid     int
	status  Status
	exited  chan struct{}
	taps    []*tap
	copying sync.WaitGroup
}

// tap copies one output pipe to its sink.
type tap struct {
	pipe   *os.File
	sink   io.Writer
	mu     sync.Mutex
	buffer [64 << 10]byte
}

// Stray is a process that belongs to no running command.
type Stray struct {
	PID     int
	Command string
}

// PID returns the process id.
func (p *Process) PID() int { return p.pid }

// Exited is closed when the command itself has ended; its children may live on.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Ended reports whether the command itself is gone.
func (p *Process) Ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the command's status. When ctx ends first it kills the command's group and returns the cause.
func (p *Process) Wait(ctx context.Context) (Status, error) {
	select {
	case <-p.exited:
		return p.status, nil
	case <-ctx.Done():
		p.Kill()
		return p.status, context.Cause(ctx)
	}
}

// Drain waits for the command's output. A stray can hold the pipes open, so deal with strays first.
func (p *Process) Drain() {
	const patience = 2 * time.Second
	for _, tap := range p.taps {
		_ = tap.pipe.SetReadDeadline(time.Now().Add(patience))
	}
	p.copying.Wait()
}
