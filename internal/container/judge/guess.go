package judge

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/guess"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// guessFailure applies the one rule for guessed input: a result is an error only if the guess cannot have caused it.
// It gives no finding for a use that worked, that the plugin refused, or that lacked a key, a program or the network.
func (p *Pass) guessFailure(use facts.Use) report.Finding {
	what := describeUse(use)
	switch {
	case use.Ending != nil && !use.Ending.Deliberate():
		return p.aboutGuess(p.crashOfGuess(use.Ending, "during the guessed use of the "+string(use.Kind)+" "+use.Name), use)
	case use.Refused != "" && use.Kind == facts.KindTool:
		return p.aboutGuess(report.OutputInvalid.Errorf("%s: the host refused the result: %s.", what, strings.TrimSuffix(words.OneLine(use.Refused), ".")), use)
	case use.Refused != "":
		return p.aboutGuess(report.UseFailed.Errorf("%s is refused by the host: %s.", what, strings.TrimSuffix(words.OneLine(use.Refused), ".")), use)
	}
	for _, failure := range use.Failures {
		if finding := p.failureOfGuess(what, failure, use.FreeText); finding.Code != "" {
			return p.aboutGuess(finding, use)
		}
	}
	return report.Finding{}
}

func (p *Pass) failureOfGuess(what string, failure facts.Failure, freeText bool) report.Finding {
	at := p.inStack(failure)
	if known := p.explainOne(failure); known.Code != "" && p.isMissingForEveryone(failure, freeText) {
		known.Message = what + " fails. " + known.Message
		return known
	}
	failed := report.UseFailed.Errorf("%s fails: %s.", what, failure.Sentence()).At(at)
	switch kind := failure.Cause.Kind; {
	case len(failure.Frames) > 0 && !slices.ContainsFunc(failure.Frames, func(f facts.Frame) bool { return !p.inCompanion(f.Path) }):
		return report.Finding{}
	case kind == facts.UndefinedName, kind == facts.PathEncoded:
		return failed
	case failure.Wrapped: // the plugin has caught it, and said so in its own words
		return report.Finding{}
	case at.File == "" && failure.HasStack && len(failure.Frames) == 0: // raised inside the host, perhaps over what the guess made the plugin pass on
	case kind == facts.NotCallable, raisedByEngine(failure) && !freeText:
		return failed
	}
	if raisedByEngine(failure) || failure.Cause.Kind == facts.ArgumentUndefined {
		return report.UseDoubtful.Warnf("%s", failed.Message).At(at)
	}
	return report.Finding{}
}

func raisedByEngine(f facts.Failure) bool {
	return slices.Contains([]facts.CauseKind{facts.UndefinedName, facts.NotCallable, facts.EngineError, facts.MethodMissing}, f.Cause.Kind)
}

func (p *Pass) inCompanion(installed string) bool {
	return slices.ContainsFunc(p.companionNames(), func(name string) bool { return strings.HasPrefix(installed, name+"/") })
}

// isMissingForEveryone tells a file, a module, a method or a service that no input would have brought.
func (p *Pass) isMissingForEveryone(failure facts.Failure, freeText bool) bool {
	switch cause := failure.Cause; cause.Kind {
	case facts.ImportMissing, facts.AssetMissing:
		file, _ := p.inPlugin(cause.File)
		return p.plugin.InSource(file) || cause.Kind == facts.ImportMissing && !freeText && !failure.Wrapped
	case facts.PackageMissing: // an optional one is like a program that users install when they want the feature
		_, isPeer := p.plugin.PeerDependencies[cause.Of]
		_, isOptional := p.plugin.OptionalDependencies[cause.Of]
		return !failure.Wrapped && !isOptional && (!isPeer || cause.InHost) && !strings.Contains(cause.Name, guess.Word)
	case facts.NotInjected, facts.MethodMissing, facts.ExportMissing, facts.SubpathMissing:
		return !strings.Contains(cause.Name, guess.Word)
	}
	return false
}

// crashOfGuess is crash, but only a warning where it took a missing program or the closed network.
func (p *Pass) crashOfGuess(ending *facts.Ending, doing string) report.Finding {
	crash := p.crash(ending, doing)
	if ending.Circumstantial() {
		return asWarning(crash)
	}
	return crash
}

// afterGuesses makes a failure a warning where guessed input that the plugin has stored could explain it.
func (p *Pass) afterGuesses(finding report.Finding, failures []facts.Failure) report.Finding {
	tookText := slices.ContainsFunc(last[facts.Uses](p.run), func(use facts.Use) bool { return use.FreeText && use.Worked() }) || len(p.used[kindControl]) > 0
	if !tookText || slices.ContainsFunc(failures, func(f facts.Failure) bool {
		return f.Name == "SyntaxError" || f.Cause.Kind != "" && !f.Cause.Circumstantial() && f.Cause.Kind != facts.AssetMissing
	}) {
		return finding
	}
	return report.UseDoubtful.Warnf("%s Guessed input that the plugin stored may be the cause.", finding.Message).At(finding.Position())
}

// kindControl counts the buttons and fields of the plugin's panes.
const kindControl facts.Kind = "control"

func describeUse(use facts.Use) string {
	switch use.Kind {
	case facts.KindTool:
		return fmt.Sprintf("The tool %s, called with %s,", use.Name, quoted(use.Input))
	case facts.KindCommand:
		return fmt.Sprintf("The command `%s`", use.Input)
	case facts.KindRoute:
		if method, known := use.Input.(string); known {
			return fmt.Sprintf("The route %s %s", method, use.Name)
		}
	}
	return fmt.Sprintf("The %s %s", use.Kind, use.Name)
}

// aboutGuess points a finding at the registration if it has no better line, and adds the call as a scenario would make it.
func (p *Pass) aboutGuess(finding report.Finding, use facts.Use) report.Finding {
	finding = finding.At(cmp.Or(finding.Position(), p.at(use.Origin)))
	finding.Message = strings.Replace(finding.Message, ",: ", ": ", 1)
	const lead = "%s\nTo make this call in every run, add to dsh-testkit.yaml:\n"
	switch method, _ := use.Input.(string); {
	case use.Kind == facts.KindTool:
		arguments, _ := json.Marshal(use.Input, facts.Encoding) // it came from JSON
		return finding.WithFix(lead+"exercise:\n  - tool: %s\n    arguments: %s", finding.Fix, quoted(use.Name), arguments)
	case use.Kind == facts.KindRoute && method == "GET":
		return finding.WithFix(lead+"http:\n  routes:\n    - {id: guessed, path: %s}", finding.Fix, quoted(use.Name))
	case use.Kind == facts.KindRoute && method == "POST":
		return finding.WithFix(lead+"http:\n  routes:\n    - {id: guessed, method: POST, path: %s, body: {}}", finding.Fix, quoted(use.Name))
	}
	return finding
}
