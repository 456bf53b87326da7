package worker

import (
	"io"
	"sync"

	"github.com/org/dsh-testkit/internal/shared/canary"
)

// log opens its file on first use, so that a host which is never let boot leaves none.
type log struct {
	runner  *runner
	name    string
	scanner *canary.Scanner
	file    func() (io.WriteCloser, error)
}

func (r *runner) newLog(name string) *log {
	return &log{r, name, r.canary.Scanner(), sync.OnceValues(func() (io.WriteCloser, error) { return r.link.Evidence(name) })}
}

func (l *log) Write(data []byte) (int, error) {
	l.runner.written.Store(l.name, nil)
	if !l.scanner.Found {
		if _, _ = l.scanner.Write(data); l.scanner.Found {
			l.runner.mu.Lock()
			l.runner.canaryLogs = append(l.runner.canaryLogs, l.name)
			l.runner.mu.Unlock()
		}
	}
	file, err := l.file()
	if err != nil {
		return 0, err
	}
	return file.Write(data)
}

func (l *log) Close() error {
	file, err := l.file()
	if err != nil {
		return err
	}
	return file.Close()
}
