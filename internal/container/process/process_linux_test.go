package process

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if err := Supervise(); err != nil {
		log.Fatal(err)
	}
	// Supervise shields a worker from signals, and a test should still end on Ctrl+C.
	signal.Reset(os.Interrupt, syscall.SIGTERM)
	m.Run()
}

// firstWrite is a log that says when something has come.
type firstWrite chan struct{}

func (f firstWrite) Write(data []byte) (int, error) {
	select {
	case f <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (firstWrite) Close() error { return nil }

func start(t *testing.T, script string, env ...string) (*Logged, firstWrite) {
	t.Helper()
	printed := make(firstWrite, 1)
	running, err := StartLogged(Command{Argv: []string{"sh", "-c", script}, Env: append(env, "PATH="+os.Getenv("PATH"))}, printed, printed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		running.Kill()
		KillStrays()
		running.Close()
	})
	return running, printed
}

func finish(t *testing.T, script string, env ...string) Outcome {
	t.Helper()
	running, _ := start(t, script, env...)
	if _, err := running.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	return running.Output()
}

func TestStart_ReportsOutputAndStatus(t *testing.T) {
	if got := finish(t, `cat; echo $A; echo no >&2; exit 3`, "A=first", "A=last"); got != (Outcome{Status{Code: 3}, "last\n", "no\n"}) {
		t.Errorf("got %+v", got)
	}
	if got := finish(t, `kill -KILL $$`); got.OK() || got.Signal != "SIGKILL" {
		t.Errorf("got %+v", got)
	}
}

func TestStart_LooksOnlyInTheCommandsPath(t *testing.T) {
	if _, err := Start(Spec{Argv: []string{"sh"}, Env: []string{"PATH=" + t.TempDir()}}); err == nil || !strings.Contains(err.Error(), "not found") {
		t.Errorf("got %v", err)
	}
}

func TestWait_KillsTheGroupAndGivesTheCause(t *testing.T) {
	running, printed := start(t, `sleep 600 & echo; wait`)
	<-printed
	if family := running.Family(); len(family) != 2 || len(Strays(0)) > 0 {
		t.Errorf("the family is %d, and the strays are %v", family, Strays(0))
	}
	cause := errors.New("too slow")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	if status, err := running.Wait(ctx); !errors.Is(err, cause) || status.Signal != "SIGKILL" || len(Strays(time.Minute)) > 0 {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestTerminate_LetsTheCommandEndItself(t *testing.T) {
	running, printed := start(t, `trap 'exit 7' TERM; sleep 600 & echo; wait`)
	<-printed
	running.Terminate()
	if status, err := running.Wait(t.Context()); err != nil || status.Code != 7 {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestStrays_IncludeOneInASessionOfItsOwn(t *testing.T) {
	running, printed := start(t, `setsid sh -c 'echo; sleep 600; :' &`)
	<-printed
	<-running.Exited()
	if got := Strays(0); !slices.ContainsFunc(got, func(s Stray) bool { return strings.Contains(s.Command, "sleep 600") }) {
		t.Errorf("got %v", got)
	}
	KillStrays()
	if got := Strays(0); len(got) > 0 {
		t.Errorf("left: %v", got)
	}
}

func TestLogged_EndsAFlood(t *testing.T) {
	running, _ := start(t, `yes >&2`)
	<-running.Exited()
	if got := running.Output(); running.Flooded() != "stderr" || len(got.Stderr) != MaxOutput || got.Signal != "SIGKILL" {
		t.Errorf("kept %d bytes of %q; %+v", len(got.Stderr), running.Flooded(), got.Status)
	}
}
