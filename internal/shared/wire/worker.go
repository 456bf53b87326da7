package wire

import (
	"fmt"
	"io"
	"net"

	"github.com/hashicorp/yamux"
)

// Client is the worker's side of the stream.
type Client struct {
	Job    Job
	mux    *yamux.Session
	events io.Writer
}

// Connect starts the protocol on the stream and receives the job.
func Connect(stream io.ReadWriteCloser) (*Client, error) {
	mux, err := yamux.Client(stream, muxConfig())
	if err != nil {
		return nil, err
	}
	c := &Client{mux: mux}
	channel, err := c.open(forJob, "")
	if err == nil {
		err = receive(channel, &c.Job)
	}
	if err != nil {
		_ = mux.Close()
		return nil, fmt.Errorf("receive the job: %w", err)
	}
	c.events = channel
	return c, nil
}

// Gone is closed when the controller has hung up or died.
func (c *Client) Gone() <-chan struct{} { return c.mux.CloseChan() }

// Emit sends an event. A failure means that the controller is gone, which Gone reports.
func (c *Client) Emit(event Event) { _ = send(c.events, event) }

// Evidence opens a file in the run directory. Closing it waits until the controller has stored it.
func (c *Client) Evidence(name string) (io.WriteCloser, error) { return c.openFile(forEvidence, name) }

// Layer opens the tar that is a preparation's product.
func (c *Client) Layer() (io.WriteCloser, error) { return c.openFile(forLayer, "") }

// Upload opens a source that the controller holds.
func (c *Client) Upload(name string) (io.ReadCloser, error) { return c.open(forUpload, name) }

// DialGateway opens one HTTP connection to the gateway.
func (c *Client) DialGateway() (net.Conn, error) { return c.open(forGateway, "") }

// Enter asks the controller for a phase, or for none, and returns the traffic so far.
func (c *Client) Enter(phase Phase) (Traffic, error) {
	var traffic Traffic
	channel, err := c.open(forPhase, string(phase))
	if err != nil {
		return traffic, err
	}
	defer channel.Close()
	err = receive(channel, &traffic)
	return traffic, err
}

func (c *Client) open(p purpose, name string) (net.Conn, error) {
	channel, err := c.mux.OpenStream()
	if err != nil {
		return nil, err
	}
	return wholeOrCut{channel}, send(channel, header{p, name})
}

func (c *Client) openFile(p purpose, name string) (io.WriteCloser, error) {
	channel, err := c.open(p, name)
	return acknowledged{channel}, err
}

// acknowledged waits in Close for the other side to close too, so that a result never overtakes a file.
type acknowledged struct{ net.Conn }

func (a acknowledged) Close() error {
	if err := a.Conn.Close(); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, a.Conn)
	return err
}
