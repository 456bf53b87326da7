package dsh

import (
	"cmp"
	"encoding/json/jsontext"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// Contact is a connection or a look-up. Direct ones go past the proxy.
type Contact struct {
	Host   string
	Port   int
	Direct bool
	Origin *facts.Origin
}

// Write is a path that was written. A Temporary one ends in facts.RandomTail.
type Write struct {
	Path      string
	Temporary bool
	facts.Writer
}

// Confinement is a command that was handed to the host's sandbox.
type Confinement struct {
	Argv   []string
	Origin *facts.Origin
}

// Notes are the events that a probe has sent unasked.
type Notes struct {
	Contacts []Contact
	Writes   []Write
	Confined []Confinement

	claims     []facts.Held
	failedRows []facts.FailedRow
	fatal      []facts.Failure
	exitedAt   *facts.Origin
	// guess is the id of the one that was last started, or that the end of the host follows from.
	guess int
}

// message is one line from the probe: an answer when it has an id, else an event.
type message struct {
	ID       int
	Answer   jsontext.Value
	Failures []facts.Failure

	Ready    bool
	Guessing int
	// Detached is why the probe cannot work in this host.
	Detached  string
	Contact   *Contact
	Wrote     *Write
	Confined  *Confinement
	Claim     *facts.Held
	RowFailed *facts.FailedRow
	Fatal     []facts.Failure
	ExitedAt  *facts.Origin
}

func (m message) attachment() error {
	if m.Ready {
		return nil
	}
	return &facts.Interruption{Kind: facts.ProbeDetached, Detail: m.Detached}
}

func (n *Notes) record(m message) {
	note(&n.Contacts, m.Contact)
	note(&n.Writes, m.Wrote)
	note(&n.Confined, m.Confined)
	note(&n.claims, m.Claim)
	note(&n.failedRows, m.RowFailed)
	if len(n.fatal) == 0 && n.exitedAt == nil {
		n.guess = cmp.Or(m.Guessing, n.guess)
	}
	if len(n.fatal) == 0 { // later errors are the host falling over
		n.fatal = m.Fatal
	}
	n.exitedAt = cmp.Or(n.exitedAt, m.ExitedAt)
}

func note[T any](list *[]T, event *T) {
	const most = 5000
	if event != nil && len(*list) < most {
		*list = append(*list, *event)
	}
}
