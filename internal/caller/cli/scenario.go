package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/org/dsh-testkit/internal/caller/controller"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// findScenario loads the scenario that applies to the request. It is nil when there is none.
func (f *runFlags) findScenario(r request, subject *source.Source) (*scenario.File, error) {
	path, err := f.scenarioPath(r, subject)
	if path == "" || err != nil {
		return nil, err
	}
	file, err := scenario.Load(path)
	if err != nil {
		return nil, err
	}
	return file, checkAllowances(file)
}

func (f *runFlags) scenarioPath(r request, subject *source.Source) (string, error) {
	if f.config != "" || r.noScenario {
		return f.config, nil
	}
	var here, own foundScenario
	var err error
	if r.scenarioHere {
		here, err = scenarioIn(".")
	}
	if err == nil {
		own, err = scenarioOf(subject)
	}
	if err == nil && here.path != "" && own.path != "" && here.real != own.real {
		err = fmt.Errorf("it is ambiguous which scenario applies: there is ./%s, and the plugin has its own, %s; name one with --config", here.path, own.path)
	}
	return cmp.Or(here.path, own.path), err
}

// unusedScenario returns a plugin's own scenario where the one in the working directory named that plugin, and so applies.
func (f *runFlags) unusedScenario(p *controller.Plugin, args []string) string {
	if f.config != "" || len(args) > 0 {
		return ""
	}
	here, _ := scenarioIn(".")
	if own, _ := scenarioOf(p.Subject); own.real != here.real {
		return own.path
	}
	return ""
}

// foundScenario is a file as messages name it, and where it really is. Both are "" for none.
type foundScenario struct{ path, real string }

func scenarioOf(subject *source.Source) (foundScenario, error) {
	if subject == nil || subject.Kind != wire.Directory {
		return foundScenario{}, nil
	}
	return scenarioIn(source.Display(subject.Path))
}

func scenarioIn(dir string) (foundScenario, error) {
	path, err := scenario.Find(dir)
	if path == "" {
		return foundScenario{}, err
	}
	real, err := source.Real(path)
	if err == nil {
		err = source.CheckConfined(real, filepath.Dir(path)) // a pull request can make it a link, and errors quote what they read
	}
	if err != nil {
		return foundScenario{}, fmt.Errorf("%s is a link: %w", path, err)
	}
	return foundScenario{path, real}, nil
}

func checkAllowances(file *scenario.File) error {
	var problems []error
	for i, allowance := range file.Allow.Findings {
		key := fmt.Sprintf("allow.findings.%d.code", i)
		switch entry := report.Code(allowance.Code).Entry(); {
		case entry.Code == "":
			problems = append(problems, file.Errorf(key, "unknown finding code %.80q; %s", allowance.Code, suggest.OneOf(allowance.Code, asStrings(report.Codes()))))
		case entry.Code == report.AttemptsDisagree: // scenarios of version 1 may name it, and are warned that it is unused
		case !entry.Allowable:
			problems = append(problems, file.Errorf(key, "%s cannot be allowed: the lifecycle stops at it, so the rest would go untested", entry.Code))
		}
	}
	return errors.Join(problems...)
}
