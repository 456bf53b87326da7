package wire

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"net"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the same cases on every run, unless the command line says otherwise
	os.Exit(m.Run())
}

// leavesNothing waits for the session's goroutines to end. It cannot be synctest, since yamux pools its timers.
func leavesNothing(t *testing.T, session func()) {
	t.Helper()
	before := runtime.NumGoroutine()
	session()
	for giveUp := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; runtime.Gosched() {
		if time.Now().After(giveUp) {
			stacks := make([]byte, 1<<16)
			t.Fatalf("a goroutine is left:\n%s", stacks[:runtime.Stack(stacks, true)])
		}
	}
}

type echoGateway struct{}

func (echoGateway) ServeConn(conn net.Conn) { _, _ = io.Copy(conn, conn) }
func (echoGateway) Enter(p Phase) Traffic   { return Traffic{Fault: string(p)} }

// seen is what each side got from the other.
type seen struct {
	root, upload, echo, phase string
	begun                     report.StageID
	evidence, layer           string
	evidenceErr               error
}

func (s *seen) session() *Session {
	return &Session{
		Job: Job{Root: "/root"}, Gateway: echoGateway{},
		Event: func(e Event) { s.begun += e.Begun },
		Evidence: func(name string, content io.Reader) {
			text, err := io.ReadAll(content)
			s.evidence, s.evidenceErr = name+" "+string(text), err
		},
		Layer: func(tar io.Reader) error {
			text, err := io.ReadAll(tar)
			s.layer = string(text)
			return err
		},
		Upload: func(name string, to io.Writer) error {
			_, err := io.WriteString(to, "bytes of "+name)
			return err
		},
	}
}

// work uses every kind of channel, and goes on after a failure as a careless worker would.
func (s *seen) work(c *Client) {
	s.root = c.Job.Root
	c.Emit(Event{Begun: report.Boot})
	if upload, err := c.Upload("source"); err == nil {
		text, _ := io.ReadAll(upload)
		s.upload = string(text)
	}
	if conn, err := c.DialGateway(); err == nil {
		_, _ = io.WriteString(conn, "ping")
		_ = conn.Close()
		text, _ := io.ReadAll(conn)
		s.echo = string(text)
	}
	traffic, _ := c.Enter(Running)
	s.phase = traffic.Fault
	for _, open := range []func() (io.WriteCloser, error){c.Layer, func() (io.WriteCloser, error) { return c.Evidence("logs/a") }} {
		if file, err := open(); err == nil {
			_, _ = io.WriteString(file, "content")
			_ = file.Close()
		}
	}
	c.Emit(Event{Result: &Result{Registry: "done"}})
}

// breaking is a stream whose reader gets the first bytes, and then the tail in place of the rest.
type breaking struct {
	net.Conn
	in io.Reader
}

func (b breaking) Read(p []byte) (int, error) { return b.in.Read(p) }

func serve(session *Session, work func(*Client), first int64, tail string) (*Result, error) {
	controller, worker := net.Pipe()
	done := make(chan struct{})
	defer func() { <-done }()
	go func() {
		defer close(done)
		if client, err := Connect(worker); err == nil {
			work(client)
			<-client.Gone()
		}
	}()
	return session.Serve(breaking{controller, io.MultiReader(io.LimitReader(controller, first), strings.NewReader(tail))})
}

const unbroken = 1 << 40

func TestSession_RoundTrip(t *testing.T) {
	leavesNothing(t, func() {
		var got seen
		result, err := serve(got.session(), got.work, unbroken, "")
		want := seen{"/root", "bytes of source", "ping", "run", report.Boot, "logs/a content", "content", nil}
		if err != nil || result.Registry != "done" || got != want {
			t.Errorf("got %+v, %v, %+v", result, err, got)
		}
	})
}

func TestSession_BrokenAtEveryByte(t *testing.T) {
	const longerThanTheSession = 900
	for name, tail := range map[string]string{"cut": "", "garbled": strings.Repeat("a plugin's output\n", 20)} {
		results := 0
		for first := range int64(longerThanTheSession) {
			leavesNothing(t, func() {
				var got seen
				result, err := serve(got.session(), got.work, first, tail)
				switch {
				case result == nil && err == nil, result != nil && (err != nil || got.evidence != "logs/a content"):
					t.Errorf("%s after %d bytes: %+v, %v, %+v", name, first, result, err, got)
				case tail == "" && result == nil && !errors.Is(err, ErrCut):
					t.Errorf("cut after %d bytes: %v", first, err)
				case tail == "" && got.evidence != "" && got.evidenceErr == nil && got.evidence != "logs/a content":
					t.Errorf("cut after %d bytes: the evidence %q looks whole", first, got.evidence)
				case result != nil:
					results++
				}
			})
		}
		if results == 0 {
			t.Errorf("%s: the loop never got past the end of the session", name)
		}
	}
}

func TestSession_UnexpectedChannel(t *testing.T) {
	for _, p := range []purpose{forJob, forUpload, forGateway, "other"} {
		leavesNothing(t, func() {
			result, err := serve(&Session{}, func(c *Client) { _, _ = c.open(p, "") }, unbroken, "")
			if result != nil || err == nil || !strings.Contains(err.Error(), "unexpected channel") {
				t.Errorf("%s: got %v, %v", p, result, err)
			}
		})
	}
}

func TestSession_FailedUploadIsTheError(t *testing.T) {
	leavesNothing(t, func() {
		var got seen
		session := got.session()
		session.Upload = func(string, io.Writer) error { return os.ErrPermission }
		if result, err := serve(session, got.work, unbroken, ""); result != nil || !errors.Is(err, os.ErrPermission) {
			t.Errorf("got %v, %v", result, err)
		}
	})
}

func TestReadEvents_OnlyAWholeStreamHasAResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var events, got []Event
		for _, stage := range rapid.SliceOf(rapid.String()).Draw(t, "stages") {
			events = append(events, Event{Begun: report.StageID(stage)})
		}
		events = append(events, Event{Result: &Result{Registry: rapid.String().Draw(t, "result")}})
		var stream bytes.Buffer
		for _, event := range events {
			_ = send(&stream, event)
		}
		whole := bytes.TrimSpace(stream.Bytes())
		if _, err := readEvents(iotest.OneByteReader(bytes.NewReader(whole)), func(e Event) { got = append(got, e) }); err != nil || !reflect.DeepEqual(got, events) {
			t.Fatalf("got %+v, %v", got, err)
		}
		cut := whole[:rapid.IntRange(0, len(whole)-1).Draw(t, "cut")]
		if result, err := readEvents(bytes.NewReader(cut), func(Event) {}); result != nil || !errors.Is(err, ErrCut) {
			t.Fatalf("%s gives %+v, %v", cut, result, err)
		}
	})
}

func TestReadHeader_IsBounded(t *testing.T) {
	in := strings.NewReader(strings.Repeat(" ", 2*maxHeaderBytes) + "{}\n")
	if _, err := readHeader(in); err == nil || in.Len() < maxHeaderBytes {
		t.Errorf("got %v, with %d bytes unread", err, in.Len())
	}
}

func FuzzReadChannel(f *testing.F) {
	for _, events := range []string{`{"Begun":"boot"}{"Result":{}}`, `{"Result":null}`, `{"Report":{"stages":[{}]},"Result":{"Needs":3}}`, `{"Result":{}`} {
		f.Add([]byte(`{"Purpose":"job"}` + "\n" + events))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		in := bytes.NewReader(data)
		if _, err := readHeader(in); err != nil {
			return
		}
		if read := len(data) - in.Len(); read != bytes.IndexByte(data, '\n')+1 {
			t.Fatalf("the header took %d bytes", read)
		}
		var last Event
		if result, err := readEvents(in, func(e Event) { last = e }); result != last.Result || (result == nil) != errors.Is(err, ErrCut) {
			t.Fatalf("got %+v, %v after %+v", result, err, last)
		}
	})
}
