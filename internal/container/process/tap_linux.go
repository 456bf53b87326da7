package process

import (
	"errors"
	"syscall"
)

// Flush hands the sinks all that the command has written so far, so that output is charged to the right stage.
func (p *Process) Flush() {
	for _, tap := range p.taps {
		if raw, err := tap.pipe.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _, _ = tap.pump(fd) }) // the buffer holds a whole pipe
		}
	}
}

func (t *tap) copyToEnd() {
	defer t.pipe.Close()
	raw, err := t.pipe.SyscallConn()
	for ended := false; err == nil && !ended; {
		err = raw.Read(func(fd uintptr) bool {
			n, err := t.pump(fd)
			ended = n == 0
			return !errors.Is(err, syscall.EAGAIN)
		})
	}
}

func (t *tap) pump(fd uintptr) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, err := syscall.Read(int(fd), t.buffer[:])
	if n > 0 {
		_, _ = t.sink.Write(t.buffer[:n])
	}
	return n, err
}
