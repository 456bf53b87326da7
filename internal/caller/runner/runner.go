// Package runner is what the Docker runner and the local one have in common: each starts a worker,
// hands back its stream and disposes of it. Neither knows about stages.
package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// Together these make the binary act as a worker. The argument alone could be the name of a plugin's directory.
const (
	WorkerArgument = "worker"
	WorkerVariable = "DSH_TESTKIT_WORKER"
)

// Platform describes where workers run.
type Platform struct {
	// Name is "docker" or "local".
	Name string
	// Image is the base image's name, and Identity all about the platform that a prepared host depends on.
	Image, Identity string
	// Arch is the workers' architecture, as Go names it.
	Arch string
	// WorkerDigest identifies the worker's binary.
	WorkerDigest string
	Isolated     bool
}

// Layer is a tar to lay over the base.
type Layer struct {
	// Digest identifies its content.
	Digest string
	Open   func() (io.ReadCloser, error)
}

// Spec describes one worker.
type Spec struct {
	Layers []Layer
	// UserNamespaces loosens the container enough for bwrap.
	UserNamespaces bool
}

// Worker is a started worker.
type Worker struct {
	Stream io.ReadWriteCloser
	// Root, Temp and Toolkit are paths as the worker sees them.
	Root, Temp, Toolkit string
	ImageID             string
	// Warnings is what the engine said as it made the container, such as that it did not apply a limit.
	Warnings []string
	// Dispose ends the worker and all that it started. ending says how it had ended, in case that was too early.
	Dispose func(context.Context) (ending string, err error)
}

// FileDigest tells builds of the worker apart. Every run pays for it, so the hash is a fast one.
func FileDigest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := xxhash.New()
	_, err = io.Copy(digest, file)
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

// Head keeps the start of a worker's standard error, which is empty unless it crashes.
type Head struct {
	mu   sync.Mutex
	text []byte
}

func (h *Head) Write(p []byte) (int, error) {
	const limit = 2 << 10
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, p[:min(len(p), limit-len(h.text))]...)
	return len(p), nil
}

// Ending words a worker's exit status with what it printed.
func (h *Head) Ending(status int) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.text) == 0 {
		return fmt.Sprintf("the worker ended with status %d", status)
	}
	return fmt.Sprintf("the worker ended with status %d and printed: %s", status, h.text)
}
