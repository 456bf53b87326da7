package process

import (
	"io"
	"sync"
)

// MaxOutput is the most that one stream of one command may print.
const MaxOutput = 8 << 20

// A flood is read on for a while, so that a secret behind it is still seen, and then the command is killed.
const killAfter = 4 * MaxOutput

// Logged is a running command whose output goes to logs and is kept, up to MaxOutput, for diagnosis.
type Logged struct {
	*Process
	Command        Command
	stdout, stderr capture
}

// StartLogged starts the command. Close closes the two logs.
func StartLogged(command Command, stdout, stderr io.WriteCloser) (*Logged, error) {
	l := &Logged{Command: command}
	started := make(chan struct{})
	defer close(started)
	kill := sync.OnceFunc(func() {
		go func() {
			<-started
			l.Kill()
		}()
	})
	l.stdout.log, l.stdout.kill = stdout, kill
	l.stderr.log, l.stderr.kill = stderr, kill
	var err error
	l.Process, err = Start(Spec{Argv: command.Argv, Env: command.Env, Dir: command.Dir, Files: command.Files, Stdout: &l.stdout, Stderr: &l.stderr})
	return l, err
}

// Output returns what the command has printed so far, and its status once it has ended.
func (l *Logged) Output() Outcome {
	l.Flush()
	outcome := Outcome{Stdout: l.stdout.text(), Stderr: l.stderr.text()}
	select {
	case <-l.exited:
		outcome.Status = l.status
	default:
	}
	return outcome
}

// Flooded names the stream that has passed MaxOutput, or returns "".
func (l *Logged) Flooded() string {
	l.Flush()
	switch {
	case l.stdout.size() > MaxOutput:
		return "stdout"
	case l.stderr.size() > MaxOutput:
		return "stderr"
	}
	return ""
}

// Close finishes the logs of a command that has ended.
func (l *Logged) Close() {
	l.Drain()
	_ = l.stdout.log.Close()
	_ = l.stderr.log.Close()
}

type capture struct {
	log   io.WriteCloser
	kill  func()
	mu    sync.Mutex
	kept  []byte
	total int
}

func (c *capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = append(c.kept, data[:min(len(data), MaxOutput-len(c.kept))]...)
	if c.total += len(data); c.total > killAfter {
		c.kill()
		return len(data), nil
	}
	return c.log.Write(data)
}

func (c *capture) text() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.kept)
}

func (c *capture) size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}
