package wire

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/yamux"
)

// Gateway is the worker's way out.
type Gateway interface {
	ServeConn(net.Conn)
	// Enter switches to a phase, or stays when it is empty, and returns the traffic so far.
	Enter(Phase) Traffic
}

// Session is the controller's side of one job. A nil callback refuses that kind of channel.
type Session struct {
	Job      Job
	Gateway  Gateway
	Event    func(Event)
	Evidence func(name string, content io.Reader)
	Layer    func(tar io.Reader) error
	Upload   func(name string, to io.Writer) error
}

// Serve runs the job over the stream and closes it. Anything short of a whole result is an error.
func (s *Session) Serve(stream io.ReadWriteCloser) (*Result, error) {
	mux, err := yamux.Server(stream, muxConfig())
	if err != nil {
		return nil, err
	}
	var (
		channels sync.WaitGroup
		once     sync.Once
		jobSent  atomic.Bool
		result   *Result
		failure  = ErrCut
	)
	end := func(r *Result, err error) {
		once.Do(func() { result, failure = r, err })
		_ = mux.Close()
	}
	for {
		channel, err := mux.AcceptStream()
		if err != nil {
			break
		}
		channels.Go(func() {
			defer channel.Close()
			// Once the stream is gone every channel fails, and says nothing new.
			if r, err := s.serveChannel(wholeOrCut{channel}, &jobSent); r != nil || err != nil && !mux.IsClosed() {
				end(r, err)
			}
		})
	}
	_ = mux.Close()
	if s.Gateway != nil {
		s.Gateway.Enter(Ended)
	}
	channels.Wait()
	return result, failure
}

func (s *Session) serveChannel(channel net.Conn, jobSent *atomic.Bool) (*Result, error) {
	h, err := readHeader(channel)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCut, err)
	}
	switch {
	case h.Purpose == forJob && !jobSent.Swap(true):
		if err := send(channel, s.Job); err != nil {
			return nil, err
		}
		return readEvents(channel, func(event Event) {
			if s.Event != nil {
				s.Event(event)
			}
		})
	case h.Purpose == forGateway && s.Gateway != nil:
		s.Gateway.ServeConn(channel)
	case h.Purpose == forPhase && s.Gateway != nil:
		return nil, send(channel, s.Gateway.Enter(Phase(h.Name)))
	case h.Purpose == forEvidence && s.Evidence != nil:
		s.Evidence(h.Name, channel)
	case h.Purpose == forLayer && s.Layer != nil:
		return nil, s.Layer(channel)
	case h.Purpose == forUpload && s.Upload != nil:
		return nil, s.Upload(h.Name, channel)
	default:
		return nil, fmt.Errorf("the worker opened an unexpected channel %.40q", h.Purpose)
	}
	return nil, nil
}
