package worker

import (
	"context"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/observe"
)

func ports(_ context.Context, r *run) (facts.Ports, error) {
	listening, err := observe.ListeningPorts(r.live.Family())
	if err != nil {
		return facts.Ports{Unreadable: err.Error()}, nil
	}
	return facts.Ports{Listening: listening}, nil
}
