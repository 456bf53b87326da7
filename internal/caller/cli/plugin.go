package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/org/dsh-testkit/internal/caller/controller"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// request is one plugin as a command names it.
type request struct {
	// source is "" when the scenario is to say. dir is what it is relative to.
	source, dir string
	// scenarioHere says that a scenario in the working directory applies.
	scenarioHere bool
	// noScenario ignores every scenario file.
	noScenario bool
}

// plugin joins the source, its scenario and the flags. It is never nil, so that a bad entry of a batch can be reported.
func (f *runFlags) plugin(r request) (*controller.Plugin, error) {
	p := &controller.Plugin{Scenario: scenario.Default(), VersionAt: "--dsh: ", NodeAt: "--node: "}
	words := []string{"dsh-test"}
	p.Command = func(on controller.Matrix) string {
		all := slices.Concat(words[:1], f.subcommand, words[1:], f.words("dsh", "node", "sandbox"))
		for _, host := range on.Hosts {
			all = append(all, "--dsh", host)
		}
		for _, major := range asNumerals(on.Nodes) {
			all = append(all, "--node", major)
		}
		if len(on.Sandboxes) > 0 {
			all = append(all, "--sandbox", strings.Join(on.Sandboxes, ","))
		}
		return shellescape.QuoteCommand(all)
	}
	if r.source != "" {
		subject, err := source.Parse(r.source, source.Options{Dir: r.dir, AllowMutable: f.allowMutable})
		if err != nil {
			return p, err
		}
		p.Subject = subject
		if words = append(words, r.source); r.dir != "." && subject.Path != "" && subject.Kind != wire.Git {
			words[1] = source.Display(subject.Path)
		}
	}
	file, err := f.findScenario(r, p.Subject)
	if err != nil {
		return p, err
	}
	if file != nil {
		p.Scenario, p.ScenarioLines = file.Scenario, file.Lines
		if f.config == "" && !r.scenarioHere {
			words = append(words, "--config", file.Path)
		}
	}
	if err := f.openSources(p, file); err != nil {
		return p, err
	}
	if file != nil {
		p.ScenarioFile = nameInReports(file.Path, p.Subject)
		if !f.set.Changed("dsh") {
			p.VersionAt = file.Errorf("dsh.version", "").Error()
		}
		if !f.set.Changed("node") {
			p.NodeAt = file.Errorf("node", "").Error()
		}
	}
	return p, f.override(p)
}

// openSources parses the subject, the old version and the companions, each from its flag or else from the scenario.
func (f *runFlags) openSources(p *controller.Plugin, file *scenario.File) error {
	var problems []error
	open := func(key, input string, fromFlag bool) *source.Source {
		options := source.Options{Dir: ".", AllowMutable: f.allowMutable}
		if fromFile := file != nil && !fromFlag; fromFile {
			options.Dir, options.Confined = filepath.Dir(file.Path), true
		}
		parsed, err := source.Parse(input, options)
		if err != nil && options.Confined && file.Lines[key] > 0 {
			err = file.Errorf(key, "%v", err)
		}
		problems = append(problems, err)
		return parsed
	}
	s := &p.Scenario
	if p.Subject == nil {
		p.Subject = open("subject.source", cmp.Or(s.Subject.Source, "."), false)
	}
	s.Subject.Source = p.Subject.Input
	if s.Subject.UpdateFrom = cmp.Or(f.updateFrom, s.Subject.UpdateFrom); s.Subject.UpdateFrom != "" {
		p.UpdateFrom = open("subject.updateFrom", s.Subject.UpdateFrom, f.updateFrom != "")
	}
	if len(f.with) > 0 {
		s.With = f.with
	}
	for i, input := range s.With {
		p.With = append(p.With, open(fmt.Sprintf("with.%d", i), input, len(f.with) > 0))
	}
	s.Subject.Build = cmp.Or(f.build, s.Subject.Build)
	if problem := missingScript(s.Subject.Build, p.Subject); problem != "" && f.build != "" {
		problems = append(problems, errors.New("--build: "+problem))
	} else if problem != "" {
		problems = append(problems, file.Errorf("subject.build", "%s", problem))
	}
	return errors.Join(problems...)
}

// missingScript says that a directory lacks the build script, or gives "".
func missingScript(script string, subject *source.Source) string {
	m := subject.Manifest
	if script == "" || script == scenario.NoBuild || subject.Kind != wire.Directory || m == nil || m.Scripts[script] != "" {
		return ""
	}
	problem := fmt.Sprintf("package.json has no script %q", script)
	if scripts := slices.Sorted(maps.Keys(m.Scripts)); len(scripts) > 0 {
		problem += "; " + suggest.OneOf(script, scripts)
	}
	return problem
}

// override applies the flags that stand for keys of the scenario.
func (f *runFlags) override(p *controller.Plugin) error {
	s := &p.Scenario
	s.Suite, s.Profile = cmp.Or(f.suite, s.Suite), cmp.Or(f.profile, s.Profile)
	for _, list := range []struct {
		key  string
		flag []string
		into *[]string
	}{
		{"dsh", unique(f.hosts), (*[]string)(&s.DSH.Version)}, {"sandbox", f.sandbox, &s.Sandbox},
		{"expect.rows", f.expectRows, &s.Expect.Rows}, {"expect.services", f.expectServices, &s.Expect.Services}, {"expect.tools", f.expectTools, &s.Expect.Tools},
	} {
		if len(list.flag) > 0 {
			*list.into = list.flag
			maps.DeleteFunc(p.ScenarioLines, func(key string, _ int) bool { // a finding must not point at a line that did not apply
				return strings.HasPrefix(key, list.key) || strings.HasPrefix(list.key, key+".")
			})
		}
	}
	if len(f.nodes) > 0 {
		s.Node = f.nodes
	}
	p.Attempts, p.UpgradeFrom = f.repeat, controller.HostName(f.upgradeFrom)
	switch {
	case f.upgradeFrom != "" && len(p.With) > 0:
		return errors.New("--upgrade-host-from cannot run with companions, whose faults on the new host would be charged to the plugin; use a scenario without `with`")
	case f.upgradeFrom != "" && f.stage != "" && slices.Index(report.StageOrder, report.StageID(f.stage)) < slices.Index(report.StageOrder, report.Update):
		return fmt.Errorf("--case %s stops before the update stage, in which --upgrade-host-from changes the host", f.stage)
	case f.stage == string(report.Update) && p.UpdateFrom == nil && f.upgradeFrom == "":
		return errors.New("--case update needs an old version: pass --update-from, or set subject.updateFrom")
	case s.Suite == "full" && f.repeat == 0:
		p.Attempts = fullSuiteAttempts
	case s.Suite == "full" && f.repeat < fullSuiteAttempts:
		return fmt.Errorf("--repeat is %d, and the full suite needs at least %d", f.repeat, fullSuiteAttempts)
	}
	return nil
}

// nameInReports gives a file as findings do: from the repository's root, or outside one from the package's.
func nameInReports(path string, subject *source.Source) string {
	real, err := source.Real(path)
	if err != nil {
		return path
	}
	base := filepath.Dir(real)
	if subject.Kind == wire.Directory {
		base = subject.Path
	}
	return source.Relative(cmp.Or(source.RepositoryRoot(filepath.Dir(real)), base), real)
}
