//go:build !linux

package process

import (
	"errors"
	"time"
)

var errNotLinux = errors.New("the worker runs only on Linux")

// Supervise fails: see errNotLinux.
func Supervise() error { return errNotLinux }

// TryLandlock fails: see errNotLinux.
func TryLandlock() error { return errNotLinux }

// Start fails: see errNotLinux.
func Start(Spec) (*Process, error) { return nil, errNotLinux }

// Terminate has no process to act on.
func (*Process) Terminate() {}

// Kill has no process to act on.
func (*Process) Kill() {}

// Flush has no process to act on.
func (*Process) Flush() {}

// Strays finds none, since nothing can be started.
func Strays(time.Duration) []Stray { return nil }

// KillStrays has no process to act on.
func KillStrays() {}

// KillAll has no process to act on.
func KillAll() {}

// Family finds none, since nothing can be started.
func (*Process) Family() []int { return nil }

// Descendants finds none, since nothing can be started.
func Descendants() []int { return nil }

// KillTrees has no process to act on.
func KillTrees([]int) {}

// SampleActivity finds none, since nothing can be started.
func SampleActivity() Activity { return Activity{} }
