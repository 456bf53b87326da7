package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Boot judges a start of the host with the plugin.
var Boot = define("boot", func(p *Pass, boot facts.Boot) {
	failure, isRefusal := p.bootFailure(boot)
	assertion := report.Assertion{ID: "boot.outcome", Message: failure.Message, Expected: p.Scenario.Expect.Boot, Actual: "failure"}
	expectsFailure := p.role == facts.Subject && p.Scenario.ExpectsBootFailure()
	switch booted := failure.Code == ""; {
	case booted && expectsFailure:
		assertion.Actual, assertion.Message = "success", "the host booted"
		p.halt(report.BootUnexpected.Errorf("The scenario expects the host to refuse to boot, and it booted.").At(p.inScenario("expect.boot")))
	case booted:
		assertion.Actual, assertion.Message = "success", "the host booted, and every enabled row is active"
		p.summarize("%s", assertion.Message)
	case expectsFailure && isRefusal:
		p.summarize("refused to boot, as expected. %s", failure.Message)
		p.result.Flow = HaltAsExpected
	default:
		p.halt(failure)
	}
	p.assert(assertion, p.result.Flow != Halt)
})

// bootFailure returns no finding for a host that is up. isRefusal says that the host turned the plugin down by itself, in good order.
func (p *Pass) bootFailure(boot facts.Boot) (failure report.Finding, isRefusal bool) {
	switch {
	case boot.Ending != nil:
		return p.endedEarly(boot.Ending), boot.Ending.Signal == "" && boot.Ending.Code != 0
	case boot.TimedOut:
		return p.hung(boot.Inventory), false
	case boot.Inventory == nil:
		return unlisted(boot.Refusal), false
	}
	p.inventory = boot.Inventory
	return p.stalledRow(), true
}

func unlisted(refusal facts.Refusal) report.Finding {
	return report.BootFailed.Errorf("The running host cannot list its rows and services: %v.", refusal)
}

func (p *Pass) endedEarly(ending *facts.Ending) report.Finding {
	if finding, ok := p.explain(ending.Fatal); ok {
		return finding
	}
	cause, at := p.describe(ending)
	if finding, ok := p.secondCopy(at, "the host does not boot: "+cause); ok {
		return finding
	}
	finding := report.BootFailed.Errorf("The host does not boot with %s: %s.", p.plugin.Name, cause).At(cmp.Or(at, p.atFailedRow(ending.Fatal)))
	if ending.ExitedAt != nil && len(ending.Fatal) == 0 {
		return finding.WithFix("Throw an error instead: a plugin must never end the host.")
	}
	return finding
}

// atFailedRow points at the entry file, or at the patch, for an error without a stack of the plugin's.
func (p *Pass) atFailedRow(failures []facts.Failure) report.Position {
	for _, failure := range failures {
		if slices.ContainsFunc(p.ownRows, func(row facts.ConfigRow) bool { return row.ID == failure.Row && row.Module == p.plugin.Name }) {
			return p.plugin.At(p.plugin.Entry(), 0)
		}
		if slices.Contains(p.changedRows, failure.Row) {
			return p.atRow(failure.Row)
		}
	}
	return report.Position{}
}

func (p *Pass) hung(inventory *facts.Inventory) report.Finding {
	limit := p.Scenario.Timeouts.Boot.Duration()
	if inventory == nil {
		return report.BootTimeout.Errorf("The host was not ready after %s, and does not answer: something blocks its event loop, or it never began to load.", limit)
	}
	steps := map[facts.State]string{facts.Loading: "its apply has not returned", facts.Absent: "its module has not finished loading"}
	for _, row := range inventory.Rows {
		if p.owns(row) && !row.Disabled && steps[row.State] != "" {
			return report.BootTimeout.Errorf("The row %q was still starting after %s: %s.", row.ID, limit, steps[row.State]).
				At(p.plugin.AtText(p.plugin.Entry(), "function apply", "apply"))
		}
	}
	return report.BootTimeout.Errorf("The host was not ready after %s.", limit)
}

// stalledRow fails a host that is up without one of the plugin's rows, or without one that runs in the baseline.
// Newer hosts only warn about such a row.
func (p *Pass) stalledRow() report.Finding {
	own := append(keep(p.inventory.Rows, p.owns), p.dropped(p.inventory.Rows)...)
	if row, ok := find(own, facts.LiveRow.Stalled); ok {
		return p.inactive(row)
	}
	if row, ok := find(p.inventory.Rows, func(row facts.LiveRow) bool { return row.Stalled() && p.runsAnyway(row) }); ok {
		return p.inactive(row)
	}
	if skipped, ok := p.skippedBundle("disabled the plugin's rows"); ok && len(own) > 0 && len(p.active(own)) == 0 {
		return skipped
	}
	return report.Finding{}
}

func (p *Pass) inactive(row facts.LiveRow) report.Finding {
	if len(row.WaitsFor) > 0 {
		return p.serviceMissing(row)
	}
	if finding, ok := p.explain(row.Failures); ok {
		return finding
	}
	cause, at := p.quote(row.Failures)
	return report.BootFailed.Errorf("The host is up, but the row %q did not become active: %s.", row.ID, cause).At(cmp.Or(at, p.atRow(row.ID)))
}

// Reboot judges a start of the host once the plugin is gone.
var Reboot = define("reboot", func(p *Pass, boot facts.Boot) {
	assertion := report.Assertion{ID: "reboot.outcome", Message: "the host boots without the plugin"}
	if failure := p.rebootFailure(boot); failure.Code != "" {
		p.follow(assertion, failure, report.HostConfigChanged)
		p.result.Flow = Halt
		return
	}
	p.verify(assertion)
	p.summarize("%s", assertion.Message)
})

func (p *Pass) rebootFailure(boot facts.Boot) report.Finding {
	switch {
	case boot.Ending != nil:
		cause, _ := p.describe(boot.Ending)
		return report.RebootFailed.Errorf("The host no longer boots once the plugin is removed: %s.", cause)
	case boot.TimedOut:
		return report.RebootFailed.Errorf("Once the plugin is removed the host is not ready after %s.", p.Scenario.Timeouts.Boot.Duration())
	case boot.Inventory == nil:
		return unlisted(boot.Refusal)
	}
	var stalled []string
	for _, row := range boot.Inventory.Rows {
		if row.Stalled() && p.role != facts.Control && !p.stallsAnyway(row) {
			stalled = append(stalled, row.ID)
		}
	}
	if len(stalled) > 0 {
		return report.RebootFailed.Errorf("Once the plugin is removed these rows do not become active: %s.", strings.Join(stalled, ", "))
	}
	return report.Finding{}
}
