package judge_test

import (
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// rule is made-up facts, for what no recording reaches, and the one finding that they must give.
type rule struct {
	steps []replay.Step
	// code is "" for no finding.
	code report.Code
	says string
	// given changes the scenario or the package first.
	given func(*replay.Script)
}

func play(t *testing.T, rules map[string]rule) {
	for name, r := range rules {
		t.Run(name, func(t *testing.T) {
			s := replay.NewScript("sample")
			if r.given != nil {
				r.given(s)
			}
			s.Then(r.steps...).Play(t).Has(r.code, r.says)
		})
	}
}

func saw[F any](check judge.Check[F], seen F, after ...replay.Step) []replay.Step {
	return append(after, replay.Saw(check, seen))
}

var (
	ownLine = facts.Origin{Owner: "sample", File: "index.js", Line: 3, Column: 1}
	boom    = []facts.Failure{{Name: "Error", Message: "boom", Frames: []facts.Frame{{Path: "sample/index.js", Line: 3}}}}

	ownRow    = facts.LiveRow{ID: "row", Name: "sample", State: facts.Active}
	assembled = replay.Saw(judge.Assemble, facts.Config{Rows: []facts.ConfigRow{{ID: "row", Module: "sample"}}})
)

func holding(rows ...facts.LiveRow) *facts.Inventory { return &facts.Inventory{Rows: rows} }

func excludesHost(s *replay.Script) {
	s.Plugin.Bundle.Excluding = &facts.HostRange{Section: "peerDependencies", Name: "host", Range: s.Plugin.PeerDependencies["host"]}
}
