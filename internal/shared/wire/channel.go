package wire

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

// ErrCut says that the stream ended, or stopped making sense, before the result.
var ErrCut = errors.New("the worker's stream is cut")

type purpose string

const (
	forJob      purpose = "job" // the job comes in; events go out
	forEvidence purpose = "evidence"
	forLayer    purpose = "layer"
	forUpload   purpose = "upload"
	forGateway  purpose = "gateway"
	forPhase    purpose = "phase"
)

type header struct {
	Purpose purpose
	Name    string `json:",omitzero"`
}

const (
	maxHeaderBytes = 1 << 10
	maxEventBytes  = 32 << 20
)

// encoding takes any text, since what a plugin prints need not be UTF-8, and two keys may be the same once that is mended.
// Nil stays nil, so that both sides hold the same value.
var encoding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true))

// send writes a value as one line.
func send(to io.Writer, value any) error {
	line, err := json.Marshal(value, encoding)
	if err == nil {
		_, err = to.Write(append(line, '\n'))
	}
	return err
}

// receive reads one value, and does not wait for the channel to end.
func receive(from io.Reader, into any) error {
	return json.UnmarshalDecode(jsontext.NewDecoder(from, encoding), into)
}

func muxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	config.MaxStreamWindowSize = 1 << 20
	// Long enough for a machine under heavy load, short enough that a dead remote peer is noticed.
	config.ConnectionWriteTimeout = time.Minute
	config.StreamCloseTimeout = 0
	return config
}

// wholeOrCut tells a channel that its writer closed from one whose stream broke. To yamux both are an EOF.
type wholeOrCut struct{ *yamux.Stream }

func (w wholeOrCut) Read(p []byte) (int, error) {
	n, err := w.Stream.Read(p)
	if err != nil && w.Session().IsClosed() {
		err = ErrCut
	}
	return n, err
}

// readHeader reads a byte at a time, so that nothing after the line is consumed.
func readHeader(in io.Reader) (header, error) {
	var line []byte
	for b := make([]byte, 1); len(line) < maxHeaderBytes; line = append(line, b[0]) {
		if _, err := io.ReadFull(in, b); err != nil {
			return header{}, err
		}
		if b[0] == '\n' {
			var h header
			err := json.Unmarshal(line, &h)
			return h, err
		}
	}
	return header{}, errors.New("a channel's header is too long")
}

// readEvents hands each event to handle, and returns the result that ends them.
func readEvents(in io.Reader, handle func(Event)) (*Result, error) {
	limited := &io.LimitedReader{R: in}
	decoder := jsontext.NewDecoder(limited, encoding)
	for {
		limited.N = maxEventBytes
		var event Event
		if err := json.UnmarshalDecode(decoder, &event); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrCut, err)
		}
		handle(event)
		if event.Result != nil {
			return event.Result, nil
		}
	}
}
