package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/words"
)

func (l *lifecycle) register(ctx context.Context) error {
	if l.role == asSubject {
		if err := l.checkSandbox(ctx); err != nil {
			return err
		}
		if err := l.checkRegistrations(ctx); err != nil {
			return err
		}
		if err := l.checkSessions(ctx, "after the update"); err != nil {
			return err
		}
	}
	return l.checkWeb(ctx)
}

func (l *lifecycle) checkSandbox(ctx context.Context) error {
	backend, err := ask(ctx, l, "while it picked a sandbox", l.live.Sandbox)
	if _, refused := errors.AsType[dsh.Refusal](err); err != nil && !refused {
		return err
	}
	backend = cmp.Or(backend, "none")
	l.report.Environment.Sandbox = backend
	if l.Sandbox == "" {
		return nil
	}
	assertion := report.Assertion{ID: "sandbox.backend", Status: report.StatusPassed, Expected: l.Sandbox, Actual: backend, Message: "the host picked " + backend}
	if err = nil; backend != l.Sandbox {
		assertion.Status = report.StatusUnsupported
		err = report.SandboxUnavailable.Errorf("The %s leg did not run: on this machine the host's choice of backend is %s.", l.Sandbox, backend)
	}
	l.assert(assertion)
	return err
}

func (l *lifecycle) checkRegistrations(ctx context.Context) error {
	expect := l.Scenario.Expect
	services, tools := l.live.names()
	// What is missing may have been put off for a moment, or may exist only for an agent.
	if !containsAll(services, expect.Services) || !containsAll(tools, expect.Tools) {
		if err := l.settle(ctx); err != nil {
			return err
		}
		err := l.tell(ctx, "while an agent was being created", l.live.StartAgent)
		if _, refused := errors.AsType[dsh.Refusal](err); err != nil && !refused { // the turn check reports a refusal
			return err
		}
		if err := l.refreshInventory(ctx); err != nil {
			return err
		}
		services, tools = l.live.names()
	}
	l.judgeInventory()
	added := l.report.Inventory
	l.expectNames("service", "service.", expect.Services, services, added.Services)
	if len(expect.Tools) > 0 && !l.host.Baseline.CanListTools() {
		l.add(report.CoverageMissing.Errorf("expect.tools cannot be checked: DSH %s lists its tools in a way that dsh-test does not know.", l.HostVersion))
	} else {
		var own []string
		for _, tool := range added.Tools {
			own = append(own, tool.Name)
		}
		l.expectNames("tool", "tool.", expect.Tools, tools, own)
	}
	for i, id := range expect.Rows {
		if slices.ContainsFunc(l.live.inventory.Rows, func(row dsh.LiveRow) bool { return row.ID == id && !row.Active() }) {
			l.add(report.ExpectationUnmet.Errorf("The row %q is in the config, but is disabled in the running host.", id).At(l.inScenario(fmt.Sprintf("expect.rows.%d", i))))
		}
	}
	l.summarize("the plugin adds %s, %s and %s", words.Count(len(added.Services), "service"), words.Count(len(added.Tools), "tool"), words.Count(len(added.Routes), "route"))
	return nil
}

// judgeInventory reports what the plugin has added so far, and what of it has failed.
func (l *lifecycle) judgeInventory() {
	slots := l.report.Inventory.Slots
	l.report.Inventory = l.trial.Added(l.live.inventory)
	l.report.Inventory.Slots = slots
	l.add(l.trial.CheckInventory(l.live.inventory, l.live.Notes())...)
}

// expectNames asserts that each wanted name is present. own are the plugin's, the likeliest to have been meant.
func (l *lifecycle) expectNames(kind, idPrefix string, wanted, present, own []string) {
	for i, name := range wanted {
		assertion := report.Assertion{ID: idPrefix + name, Message: fmt.Sprintf("the %s %s is there", kind, name)}
		if slices.Contains(present, name) {
			l.verify(assertion)
			continue
		}
		l.seen.missing = append(l.seen.missing, kind+" "+name)
		missing := missingName(kind, name, present, own).At(l.inScenario(fmt.Sprintf("expect.%ss.%d", kind, i)))
		if l.hasError(report.ChildFailed) {
			assertion.Status, assertion.Message = report.StatusFailed, missing.Message
			l.assert(assertion)
			l.follow(missing, report.ChildFailed)
		} else {
			l.verify(assertion, missing)
		}
	}
}

func missingName(kind, name string, present, own []string) report.Finding {
	finding := report.ExpectationUnmet.Errorf("The scenario names the %s %q, which is not there.", kind, name)
	if near := cmp.Or(suggest.Nearest(name, own), suggest.Close(name, present)); near != "" {
		return finding.WithFix("Add it to the plugin, or correct the scenario: the nearest %s is %q.", kind, near)
	}
	return finding
}

func (l *lifecycle) hasError(code report.Code) bool {
	return slices.ContainsFunc(l.report.Findings, func(f report.Finding) bool { return f.Code == code && f.Severity == report.Error })
}

func (h *liveHost) names() (services, tools []string) {
	for _, service := range h.inventory.Services {
		services = append(services, service.Name)
	}
	for _, tool := range h.inventory.Tools {
		tools = append(tools, tool.Name)
	}
	return services, tools
}

func containsAll(have, want []string) bool {
	return !slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(have, name) })
}
