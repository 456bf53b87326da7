package judge_test

import (
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func TestPorts(t *testing.T) {
	listening := func(port facts.Port) *replay.Script {
		return replay.NewScript("sample").Then(replay.Saw(judge.Ports, facts.Ports{Listening: []facts.Port{port}}))
	}
	listening(facts.Port{Address: "127.0.0.1:80"}).Play(t).Has("")
	listening(facts.Port{Address: "0.0.0.0:80", Exposed: true}).Play(t).Has(report.PortExposed, "0.0.0.0:80").Is(report.Passed)
}

func TestPorts_ThatCannotBeListedAreAGap(t *testing.T) {
	s := replay.NewScript("sample").Then(replay.Saw(judge.Ports, facts.Ports{Unreadable: "there is no /proc"}))
	if s.Play(t).Has("").ObserverCoverage["ports"].Available {
		t.Error("the ports count as seen")
	}
	s.Scenario.Observers.Ports = scenario.Required
	s.Play(t).Has(report.CoverageMissing, "there is no /proc").Is(report.Unsupported)
}
