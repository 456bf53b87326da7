package worker

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
)

// A useStage is one of the stages that every installed version goes through.
type useStage struct {
	id   report.StageID
	step func(context.Context) error
}

func (l *lifecycle) useStages() []useStage {
	return []useStage{{report.Assemble, l.assemble}, {report.Boot, l.boot}, {report.Register, l.register}, {report.Exercise, l.exercise}}
}

// use runs all of them inside the current stage.
func (l *lifecycle) use(ctx context.Context) error {
	for _, stage := range l.useStages() {
		if err := l.useStep(ctx, stage, stage.id == report.Exercise); err != nil {
			return err
		}
	}
	return nil
}

// useStage runs one as a stage of its own. What the old version gets wrong is not charged to the new one.
func (l *lifecycle) useStage(stage useStage) func(context.Context) error {
	isLast := stage.id == report.Exercise || stage.id == l.Case
	return func(ctx context.Context) error {
		if l.role != asOldVersion {
			return l.useStep(ctx, stage, isLast)
		}
		findings, err := l.setAside(func() error { return l.useStep(ctx, stage, isLast) })
		l.summarize("done with the old version, %s", l.old.ID())
		if err != nil && !errors.Is(err, errReported) {
			fault := findingOf(err)
			if !fault.Code.Entry().Kind.BlamesPlugin() || ctx.Err() != nil {
				return fault
			}
			findings, err = append(findings, fault), errReported
		}
		for _, fault := range errorsIn(findings) {
			l.add(report.OldVersionBroken.Warnf("The old version %s has a fault. %s", l.old.ID(), fault.Message))
		}
		if err != nil {
			l.stage.Status, l.stage.Summary = report.StatusSkipped, "the old version fails here"
		}
		return err
	}
}

// useStep also stops the host, once it has failed or has no more to do.
func (l *lifecycle) useStep(ctx context.Context, stage useStage, isLast bool) error {
	err := stage.step(ctx)
	if l.live == nil {
		return err
	}
	l.attach(logNames(l.live.Command.Step))
	if l.live.Flooded() != "" {
		err = flood(l.live.Logged)
	}
	if err != nil || isLast {
		l.stopHost(ctx, err == nil)
	}
	return err
}

func (l *lifecycle) assemble(ctx context.Context) error {
	config, err := l.host.Assemble(ctx, l.stepName("assemble"), l.trial.Plugin)
	if err != nil {
		return err
	}
	if l.isLearning() {
		l.host.Baseline.LearnConfig(config, l.companionNames())
	}
	l.trial = l.host.NewTrial(l.trial.Plugin, config)
	if l.role != asSubject {
		return nil
	}
	l.report.Inventory = l.trial.Added(nil)
	findings, err := l.trial.CheckConfig()
	l.add(findings...)
	if err != nil && !l.Scenario.ExpectsBootFailure() {
		return err
	}
	keys := config.Keys()
	l.expectNames("row", "config.row.", l.Scenario.Expect.Rows, keys, l.report.Inventory.Rows)
	for _, id := range slices.Sorted(maps.Keys(l.Scenario.Config)) {
		if !slices.Contains(keys, id) {
			l.add(report.ExpectationUnmet.Errorf("The scenario's config sets the row %q, which the profile does not have.", id).
				WithFix("Did you mean %q?", suggest.Nearest(id, keys)).At(l.inScenario("config." + id)))
		}
	}
	l.summarize("the profile has %d rows, %d of them the plugin's", len(keys), len(l.trial.Rows))
	return nil
}

// isLearning reports whether what runs now belongs in the baseline.
func (l *lifecycle) isLearning() bool { return l.role == asControl || l.role == asCompanions }

// stepName tells apart the logs of a step that runs for more than one package.
func (l *lifecycle) stepName(step string) string {
	switch l.role {
	case asCompanions:
		return step + "-with"
	case asOldVersion:
		return step + "-old"
	}
	return step
}

func (l *lifecycle) companionNames() []string {
	names := make([]string, len(l.companions))
	for i, companion := range l.companions {
		names[i] = companion.Name
	}
	return names
}
