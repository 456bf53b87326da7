package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/container/pack"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

func (l *lifecycle) resolve(context.Context) error {
	if l.role == asControl {
		return nil
	}
	l.summarize("%s source %s", l.Subject.Kind, l.Subject.Input)
	return json.Unmarshal(l.Control, &l.control)
}

func (l *lifecycle) openHost(context.Context) error {
	l.host = &dsh.Host{
		Version: l.HostVersion, Profile: l.Scenario.Profile, Toolkit: l.Toolkit, Baseline: l.control.Host, Runner: l.runner,
		Home: l.watched["dsh-home"], Workspace: l.watched["workspace"], Scratch: l.dir("testkit"),
		Env: append(l.userEnv(), canary.Variable+"="+l.Canary),
	}
	if err := l.host.Open(); err != nil {
		return err
	}
	l.summarize("DSH %s, prepared and checked with a no-op bundle", l.HostVersion)
	return l.spawnSpare(l.bootSteps()[0])
}

func (l *lifecycle) packAll(ctx context.Context) (err error) {
	packer := &pack.Packer{
		Dir: l.dir("packages"), Env: append(l.toolEnv(), canary.Variable+"="+l.Canary), Runner: l.runner,
		Registry: l.gateway, PnpmVersion: dsh.PnpmVersion, Upload: l.link.Upload, Download: l.download, Required: dsh.RequiredFiles,
	}
	for _, layer := range []wire.Layer{wire.GitLayer, wire.Toolchain} {
		if l.Isolated && !slices.Contains(l.Layers, layer) && l.Missing[layer] == "" {
			packer.Obtainable = append(packer.Obtainable, layer)
		}
	}
	if l.role == asControl {
		dir := l.dir("testkit/control")
		if err := dsh.WriteControl(dir, l.hasBrowser()); err != nil {
			return err
		}
		l.subject, err = packer.PackPlain(dir)
		return err
	}
	if l.subject, err = l.packJudged(ctx, packer, pack.Request{Source: *l.Subject, Step: "package", Build: l.Scenario.Subject.Build}); err != nil {
		return err
	}
	if err := l.checkSubject(); err != nil {
		return err
	}
	if l.UpdateFrom != nil {
		if l.old, err = l.packJudged(ctx, packer, pack.Request{Source: *l.UpdateFrom, Step: "old", Build: l.Scenario.Subject.Build, BuildIfPresent: true}); err != nil {
			return l.notTheSubjects(err, report.OldVersionUnusable, "The old version "+l.UpdateFrom.Input)
		}
		if l.old.Name != l.subject.Name {
			return report.UpdateMismatch.Errorf("updateFrom is %s, which is another package than %s.", l.old.ID(), l.subject.Name).At(l.inScenario("subject.updateFrom"))
		}
		l.report.Subject.UpdateFrom = l.old.Version
	}
	for i, source := range l.With {
		companion, err := l.packJudged(ctx, packer, pack.Request{Source: source, Step: fmt.Sprintf("with-%d", i+1)})
		if err == nil {
			_, err = l.host.CheckPackage(companion)
		}
		if err == nil && companion.Name == l.subject.Name {
			err = report.InstallFailed.Errorf("It is the plugin under test itself.")
		}
		if err != nil {
			return l.notTheSubjects(err, report.CompanionBroken, "The companion "+source.Input)
		}
		l.companions = append(l.companions, companion)
	}
	return nil
}

func (l *lifecycle) packJudged(ctx context.Context, packer *pack.Packer, request pack.Request) (*facts.Package, error) {
	pkg, err := packer.Pack(ctx, request)
	if err != nil {
		return nil, err
	}
	l.result.Needs = pkg.Packing.Needs
	for _, finding := range judge.PackingFindings(pkg) {
		if finding.Severity == report.Error {
			return nil, finding
		}
	}
	return pkg, nil
}

func (l *lifecycle) checkSubject() error {
	subject := &l.report.Subject
	subject.PackageName, subject.PackageVersion, subject.SourceDigest = l.subject.Name, l.subject.Version, l.subject.Digest
	if l.subject.Commit != "" {
		subject.GitCommit = &l.subject.Commit
	}
	l.summarize("%s", judge.PackingSummary(l.subject))
	warnings, err := l.host.CheckPackage(l.subject)
	for _, warning := range slices.Concat(judge.PackingFindings(l.subject), warnings) {
		if warning.Code != report.GitNeedsBuild || !slices.Contains(l.Scenario.Allow.Builds, l.subject.Name) {
			l.add(warning)
		}
	}
	return err
}

// notTheSubjects restates a fault of another package under a code that does not blame the plugin under test.
func (l *lifecycle) notTheSubjects(err error, code report.Code, who string) error {
	fault := findingOf(err)
	if !fault.Code.Entry().Kind.BlamesPlugin() {
		return fault
	}
	return code.Errorf("%s fails by itself. %s", who, fault.Message)
}

// installFirst installs the companions, and then the old version if there is one, else the subject.
func (l *lifecycle) installFirst(ctx context.Context) error {
	if len(l.companions) > 0 {
		if err := l.rehearseCompanions(ctx); err != nil {
			return l.notTheSubjects(err, report.CompanionBroken, "A companion")
		}
	}
	if l.old == nil {
		return l.install(ctx, "install-plugin", l.subject)
	}
	if _, err := l.setAside(func() error { return l.install(ctx, "install-old", l.old) }); err != nil {
		return l.notTheSubjects(err, report.OldVersionUnusable, "The old version "+l.old.ID())
	}
	l.role = asOldVersion
	l.summarize("installed the old version, %s", l.old.ID())
	return nil
}

func (l *lifecycle) install(ctx context.Context, step string, plugin *facts.Package) error {
	if _, err := l.link.Enter(wire.Installing); err != nil {
		return err
	}
	if err := l.host.Add(ctx, step, plugin, l.Scenario.Allow.Builds); err != nil {
		return err
	}
	l.installed = l.installed || l.role != asCompanions
	l.trial = l.host.NewTrial(plugin, &dsh.Config{})
	l.files.afterInstall = l.snapshot()
	l.summarize("installed %s into the %s profile", plugin.ID(), l.Scenario.Profile)
	return nil
}

// rehearseCompanions runs the companions without the subject, so that nothing of theirs is charged to it.
func (l *lifecycle) rehearseCompanions(ctx context.Context) error {
	l.role = asCompanions
	defer func() { l.role = asSubject }()
	_, err := l.setAside(func() error {
		for i, companion := range l.companions {
			if err := l.install(ctx, fmt.Sprintf("install-with-%d", i+1), companion); err != nil {
				return err
			}
		}
		return l.use(ctx)
	})
	l.learnFiles()
	l.learnContacts()
	return err
}

func (l *lifecycle) update(ctx context.Context) error {
	l.role = asSubject
	l.files.ofOldVersion = l.snapshot()
	if err := l.install(ctx, "update", l.subject); err != nil {
		return err
	}
	assertion := report.Assertion{ID: "update.version", Expected: l.subject.Version, Actual: l.host.InstalledVersion(l.subject.Name)}
	if assertion.Actual != assertion.Expected {
		l.verify(assertion, report.UpdateMismatch.Errorf("After the update the installed version is %q, not %s.", assertion.Actual, l.subject.Version))
		return errReported
	}
	assertion.Message = "the new version is installed"
	l.verify(assertion)
	err := l.use(ctx)
	l.summarize("updated from %s to %s, which works on what the old version stored", l.old.Version, l.subject.Version)
	return err
}

func (l *lifecycle) uninstall(ctx context.Context) error { return l.remove(ctx, "uninstall") }

func (l *lifecycle) remove(ctx context.Context, step string) error {
	if _, err := l.link.Enter(wire.Installing); err != nil {
		return err
	}
	if err := l.host.Remove(ctx, step, l.subject.Name); err != nil {
		return err
	}
	l.installed = false
	l.summarize("removed %s", l.subject.Name)
	if l.role == asControl {
		l.learnFiles()
		l.learnContacts()
	} else {
		l.judgeResidue()
	}
	return nil
}

func (l *lifecycle) recoverProfile(ctx context.Context) error {
	if err := l.remove(ctx, "recover-remove"); err != nil {
		return err
	}
	return l.reboot(ctx)
}

// inScenario returns the position of a dotted key in the scenario file, if there is one.
func (l *lifecycle) inScenario(key string) report.Position {
	if line := l.ScenarioLines.Of(key); line > 0 {
		return report.Position{File: l.ScenarioFile, Line: line}
	}
	return report.Position{}
}
