package worker

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// rehearsal is the real stage table with every collector replaced.
type rehearsal struct {
	wire.Lifecycle
	// breakAt is the "stage:role" whose steps end in the interruption.
	breakAt string
	// refuse has the host refuse to boot, and timeOutAt ends the attempt's time in that stage.
	refuse    bool
	timeOutAt report.StageID

	cancel func()
	// visited lists each "stage:role" in order.
	visited []string
	report  *report.Report
	saved   string
}

func (h *rehearsal) collect(check string, r *run) (jsontext.Value, error) {
	place := fmt.Sprintf("%s:%s", r.stage, r.role)
	if h.visited = slices.Compact(append(h.visited, place)); r.stage == h.timeOutAt {
		h.cancel()
	}
	switch {
	case place == h.breakAt:
		return nil, &facts.Interruption{Kind: facts.CommandTimedOut}
	case check == judge.Bundles.Name:
		name := map[bool]string{true: "other", false: "sample"}[r.role == facts.Companions]
		return replay.Packed(r.role, replay.NewPlugin(name)).Seen, nil
	case check == judge.Install.Name:
		r.installed = true
	case check == judge.Removal.Name:
		r.installed = false
	case check == judge.Boot.Name && h.refuse:
		return replay.Saw(judge.Boot, facts.Boot{Ending: &facts.Ending{Code: 1}}).Seen, nil
	}
	return nil, nil
}

func (h *rehearsal) fakeTable(t *testing.T) {
	table := lifecycle
	t.Cleanup(func() { lifecycle = table })
	lifecycle = slices.Clone(table)
	for i := range lifecycle {
		parts := slices.Clone(lifecycle[i].parts)
		for j := range parts {
			parts[j].steps = slices.Clone(parts[j].steps)
			for k, s := range parts[j].steps {
				parts[j].steps[k].collect = func(_ context.Context, r *run) (jsontext.Value, error) { return h.collect(s.check, r) }
			}
		}
		lifecycle[i].parts = parts
	}
}

func rehearse(t *testing.T, arrange func(*rehearsal)) *rehearsal {
	t.Helper()
	h := &rehearsal{Lifecycle: wire.Lifecycle{Scenario: scenario.Default(), Subject: &wire.Source{}, Control: []byte("{}")}}
	arrange(h)
	h.fakeTable(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h.cancel = cancel

	ours, theirs := net.Pipe()
	go func() {
		if link, err := wire.Connect(theirs); err == nil {
			result, err := runAttempt(ctx, &environment{link: link}, &h.Lifecycle)
			if err != nil {
				result.Failure = new(findingOf(err))
			}
			link.Emit(wire.Event{Result: result})
		}
	}()
	session := wire.Session{
		Event: func(event wire.Event) {
			if event.Report != nil {
				h.report = event.Report
			}
		},
		Evidence: func(_ string, content io.Reader) {
			text, _ := io.ReadAll(content)
			h.saved += string(text)
		},
	}
	if result, err := session.Serve(ours); err != nil || result.Failure != nil {
		t.Fatalf("got %+v, %v", result, err)
	}
	if !slices.EqualFunc(h.report.Stages, report.StageOrder, func(s report.Stage, id report.StageID) bool { return s.ID == id }) {
		t.Fatalf("the stages are not all there in order: %+v", h.report.Stages)
	}
	return h
}

func withOldVersion(h *rehearsal) { h.UpdateFrom = &wire.Source{} }

func TestLifecycle_Order(t *testing.T) {
	h := rehearse(t, func(h *rehearsal) { h.UpdateFrom, h.With = &wire.Source{}, []wire.Source{{}} })
	want := []string{
		"resolve:subject", "install-dsh:subject", "package:subject", "package:old version", "package:companions",
		"install-plugin:companions", "install-plugin:old version", "assemble:old version", "boot:old version", "register:old version", "exercise:old version",
		"update:subject", "uninstall:subject", "reboot:subject", "cleanup:subject",
	}
	if !slices.Equal(h.visited, want) {
		t.Errorf("got %q", h.visited)
	}
	if lines := strings.Count(h.saved, "\n"); lines <= len(want) || !strings.HasPrefix(h.saved, `{"Scenario":`) {
		t.Errorf("the saved facts are:\n%s", h.saved)
	}
}

func TestLifecycle_TheControlRunsAlone(t *testing.T) {
	h := rehearse(t, func(h *rehearsal) { h.Subject = nil })
	if slices.ContainsFunc(h.visited, func(place string) bool { return !strings.HasSuffix(place, ":control") }) || !slices.Contains(h.visited, "reboot:control") {
		t.Errorf("got %q", h.visited)
	}
}

func TestLifecycle_SkipReasons(t *testing.T) {
	const runs = ""
	type reasons = map[report.StageID]string
	refused := func(h *rehearsal) { h.refuse, h.Scenario.Expect.Boot = true, "failure" }
	for name, test := range map[string]struct {
		arrange func(*rehearsal)
		want    reasons
	}{
		"a sound plugin": {func(*rehearsal) {}, reasons{report.Exercise: runs, report.Update: "no updateFrom", report.Recover: "nothing to recover from"}},
		"packing fails": {func(h *rehearsal) { h.breakAt = "package:subject" },
			reasons{report.Boot: earlierFailure, report.Uninstall: "nothing was installed", report.Reboot: "nothing was installed", report.Cleanup: runs}},
		"the boot fails":      {func(h *rehearsal) { h.breakAt = "boot:subject" }, reasons{report.Exercise: earlierFailure, report.Uninstall: runs, report.Reboot: runs}},
		"the uninstall fails": {func(h *rehearsal) { h.breakAt = "uninstall:subject" }, reasons{report.Reboot: "the uninstall failed"}},
		"an expected refusal": {refused, reasons{report.Register: refusedAsExpected, report.Uninstall: refusedAsExpected, report.Recover: runs}},
		"no recovery":         {func(h *rehearsal) { refused(h); h.Scenario.Recovery.OnBootFailure = "none" }, reasons{report.Recover: "recovery.onBootFailure is none"}},
		"the old version fails": {func(h *rehearsal) { withOldVersion(h); h.refuse = true; h.breakAt = "update:subject" },
			reasons{report.Boot: "the old version sample@1.0.0 fails here", report.Exercise: "the old version did not get this far", report.Update: runs}},
		"--case":      {func(h *rehearsal) { h.Case = report.Boot }, reasons{report.Boot: runs, report.Register: "--case boot stops before it", report.Cleanup: runs}},
		"out of time": {func(h *rehearsal) { h.timeOutAt = report.Boot }, reasons{report.Uninstall: "the attempt ran out of time", report.Cleanup: runs}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, stage := range rehearse(t, test.arrange).report.Stages {
				skipped := stage.Status == report.StatusSkipped
				if want, listed := test.want[stage.ID]; listed && (skipped != (want != runs) || skipped && stage.Summary != want) {
					t.Errorf("%s is %s (%s), want the reason %q", stage.ID, stage.Status, stage.Summary, want)
				}
			}
		})
	}
}
