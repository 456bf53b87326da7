package dsh

import (
	"bufio"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
)

const (
	probeRow        = "dsh-testkit-probe"
	maxMessageBytes = 16 << 20
	longestFall     = 5 * time.Second
)

// ErrHostEnded says that the host's process ended while it was being waited for.
var ErrHostEnded = errors.New("the host ended")

// Instance is one run of the host with the probe in it. Its methods are for one goroutine.
type Instance struct {
	*process.Logged
	host    *Host
	overlay string
	asks    *os.File
	lastID  int
	// Guesses are numbered from 1. firstGuess is the first of the latest batch.
	firstGuess, nextGuess int
	// outlivedError says that an uncaught error did not end the host.
	outlivedError bool

	answers chan message
	ready   chan error
	silent  chan struct{} // closed once the probe's last line has been read
	mu      sync.Mutex
	notes   Notes
}

// Spawn starts the host's process and holds it before its first line, loading the given modules of the host's meanwhile.
// Nothing in the DSH home is read until Boot.
func (h *Host) Spawn(step string, env, modules []string) (*Instance, error) {
	theirAsks, asks, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	messages, theirMessages, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	i := &Instance{
		host: h, overlay: filepath.Join(h.Scratch, step+".patch.yml"), asks: asks,
		answers: make(chan message, 64), ready: make(chan error, 1), silent: make(chan struct{}),
	}
	argv, probeEnv := h.launcher.withProbe(filepath.Join(h.Scratch, "probe"))
	argv = append(argv, "--profile", h.Profile, "--patch", i.overlay)
	if h.Profile == WebProfile {
		argv = append(argv, "--port", "0", "--no-open")
	}
	i.Logged, err = h.Runner.Start(process.Command{
		Step: step, Argv: argv, Dir: h.Workspace, Env: slices.Concat(h.Env, env, probeEnv), Files: []*os.File{theirAsks, theirMessages},
	})
	if err != nil {
		return nil, errors.Join(err, asks.Close(), messages.Close())
	}
	go i.listen(messages)
	urls := make([]string, len(modules))
	for n, module := range modules {
		urls[n] = fileURL(h.Toolkit) + toolkitMarker + module
	}
	i.send("preload", urls)
	return i, nil
}

// BootOptions say what the host boots with.
type BootOptions struct {
	// Plugins are the installed packages whose doings the probe attributes.
	Plugins []string
	// Config maps a row's id to its config.
	Config    map[string]any
	IsControl bool
	// VirtualTime lets the plugins' timers fire early. Coverage has V8 note which functions run.
	VirtualTime, Coverage bool
}

// Boot lets the host start and waits until it has. It returns ErrHostEnded when the host exits first.
func (i *Instance) Boot(ctx context.Context, options BootOptions) error {
	var patch []any
	for _, id := range slices.Sorted(maps.Keys(options.Config)) {
		patch = append(patch, map[string]any{"id": id, "config": options.Config[id]})
	}
	if i.host.Profile == "headless" { // these rows want a task, and exit after it
		patch = append(patch, map[string]any{"id": "headless-startup", "disabled": true}, map[string]any{"id": "headless-runner", "disabled": true})
	}
	patch = append(patch, map[string]any{"insert": []any{map[string]any{"id": probeRow, "name": fileURL(filepath.Join(i.host.Scratch, "probe", "row.js"))}}})
	text, err := json.Marshal(patch, facts.Encoding)
	if err == nil {
		err = os.WriteFile(i.overlay, text, 0o644)
	}
	if err != nil {
		return err
	}
	i.send("start", map[string]any{
		"installDir": i.host.InstallDir(), "plugins": append([]string{}, options.Plugins...),
		"isControl": options.IsControl, "virtualTime": options.VirtualTime, "coverage": options.Coverage,
	})
	select {
	case err := <-i.ready:
		return err
	case <-i.Exited():
		return ErrHostEnded
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (i *Instance) listen(messages *os.File) {
	defer close(i.silent)
	defer messages.Close()
	lines := bufio.NewScanner(messages)
	lines.Buffer(nil, maxMessageBytes)
	for lines.Scan() {
		var m message
		switch err := i.host.decode(lines.Bytes(), &m); {
		case err != nil: // the plugin shares the probe's descriptors; what it scribbles there is no fact
		case m.ID != 0:
			offer(i.answers, m)
		case m.Ready, m.Detached != "":
			offer(i.ready, m.attachment())
		default:
			i.mu.Lock()
			i.notes.record(m)
			i.mu.Unlock()
		}
	}
}

// offer drops what nobody has room for.
func offer[T any](to chan T, value T) {
	select {
	case to <- value:
	default:
	}
}

// send does not wait, since a host that is stuck would never read. Such a host shows as one that does not answer.
func (i *Instance) send(command string, request any) int {
	i.lastID++
	line, _ := json.Marshal(map[string]any{"id": i.lastID, "command": command, "request": request}, facts.Encoding) // plain JSON values
	const fitsInPipe = 32 << 10
	write := func() { _, _ = i.asks.Write(append(line, '\n')) }
	if len(line) < fitsInPipe || command == "preload" {
		write()
	} else {
		go write()
	}
	return i.lastID
}

// ask runs a command of the probe's. Its error is a facts.Refusal, ErrHostEnded or the context's cause.
func ask[T any](ctx context.Context, i *Instance, command string, request any) (T, error) {
	var answer T
	for id := i.send(command, request); ; {
		select {
		case m := <-i.answers:
			if m.ID != id {
				continue
			}
			if i.isFalling(ctx) {
				return answer, ErrHostEnded
			}
			if len(m.Failures) > 0 {
				return answer, facts.Refusal(i.withClaims(m.Failures))
			}
			if err := i.host.decode(m.Answer, &answer); err != nil {
				return answer, facts.Refusal{{Message: fmt.Sprintf("the probe's answer to %s is malformed: %v", command, err)}}
			}
			return answer, nil
		case <-i.Exited():
			return answer, ErrHostEnded
		case <-ctx.Done():
			return answer, context.Cause(ctx)
		}
	}
}

// isFalling waits, once, to see whether an uncaught error ends the host. It disposes its rows first, and what it answers meanwhile would mislead.
func (i *Instance) isFalling(ctx context.Context) bool {
	if i.outlivedError || len(i.Notes().fatal) == 0 {
		return false
	}
	select {
	case <-i.Exited():
		return true
	case <-time.After(longestFall):
	case <-ctx.Done():
	}
	i.outlivedError = true
	return false
}

// Notes returns the events so far.
func (i *Instance) Notes() Notes {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.notes
}

// Close finishes the logs of a host that has ended.
func (i *Instance) Close() {
	_ = i.asks.Close()
	i.Logged.Close()
}
