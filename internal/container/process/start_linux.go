package process

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

var children = struct {
	sync.Mutex
	running map[int]*Process
	// ended refuses a command that would start just after KillAll, and outlive the worker.
	ended bool
}{running: map[int]*Process{}}

// Supervise makes this process the reaper of all its descendants and shields it from them. Call it once, first.
func Supervise() error {
	// Without this any process of the same user could open our stream through /proc, or trace us.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("shield the worker: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("adopt orphans: %w", err)
	}
	// Only the controller ends a worker, by closing the stream. Caught rather than ignored, which children would inherit.
	signal.Notify(make(chan os.Signal, 1))
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for range ended {
			reap()
		}
	}()
	go reserveThreads()
	return nil
}

// reserveThreads leaves the runtime idle threads, since it dies if it needs one while a plugin holds every process slot.
func reserveThreads() {
	var started sync.WaitGroup
	count := 24 + runtime.GOMAXPROCS(0)
	started.Add(count)
	for range count {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			started.Done()
			started.Wait()
		}()
	}
}

func reap() {
	children.Lock()
	defer children.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if p := children.running[pid]; p != nil {
			delete(children.running, pid)
			p.status.Code = status.ExitStatus()
			if status.Signaled() {
				p.status.Signal = unix.SignalName(status.Signal())
			}
			close(p.exited)
		}
	}
}

// Start runs a command with no standard input.
func Start(spec Spec) (*Process, error) {
	inherited := slices.Clone(spec.Files)
	defer func() {
		for _, file := range inherited {
			_ = file.Close()
		}
	}()
	path, err := lookPath(spec.Argv[0], spec.Env)
	if err != nil {
		return nil, err
	}
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	inherited = slices.Insert(inherited, 0, stdin)
	p := &Process{exited: make(chan struct{})}
	for i, sink := range []io.Writer{spec.Stdout, spec.Stderr} {
		ours, theirs, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		inherited = slices.Insert(inherited, 1+i, theirs)
		tap := &tap{pipe: ours, sink: sink}
		p.taps = append(p.taps, tap)
		p.copying.Go(tap.copyToEnd)
	}
	attributes := &syscall.ProcAttr{Dir: spec.Dir, Env: lastWins(spec.Env), Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, file := range inherited {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	children.Lock()
	defer children.Unlock()
	if children.ended {
		return nil, fmt.Errorf("start %s: the worker is ending", spec.Argv[0])
	}
	if p.pid, err = syscall.ForkExec(path, spec.Argv, attributes); err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Argv[0], err)
	}
	children.running[p.pid] = p
	// When memory runs out the kernel should pick the plugin's processes, not the worker.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", p.pid), []byte("1000"), 0)
	return p, nil
}

// Terminate asks the command, and not its children, to stop.
func (p *Process) Terminate() { p.signal(p.pid, syscall.SIGTERM) }

// Kill ends the command's process group and waits for the command.
func (p *Process) Kill() {
	p.signal(-p.pid, syscall.SIGKILL)
	<-p.exited
}

func (p *Process) signal(target int, sig syscall.Signal) {
	children.Lock()
	defer children.Unlock()
	if children.running[p.pid] == p { // once it is reaped, its id may be somebody else's
		_ = syscall.Kill(target, sig)
	}
}

func lookPath(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, variable := range lastWins(env) {
		if list, ok := strings.CutPrefix(variable, "PATH="); ok {
			for _, dir := range filepath.SplitList(list) {
				if path := filepath.Join(dir, name); unix.Access(path, unix.X_OK) == nil {
					return path, nil
				}
			}
		}
	}
	return "", fmt.Errorf("%s: not found on the PATH", name)
}

// lastWins keeps the last setting of each variable.
func lastWins(env []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, variable := range slices.Backward(env) {
		if name, _, _ := strings.Cut(variable, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, variable)
		}
	}
	slices.Reverse(kept)
	return kept
}
