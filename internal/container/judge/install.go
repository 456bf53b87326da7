package judge

import (
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Install judges the installs of the run's packages, in order.
var Install = define("install", func(p *Pass, installs []facts.Install) {
	for i, install := range installs {
		p.plugin = p.plugins[i]
		switch {
		case install.Failure != nil:
			p.halt(p.installFailure(install))
		case !install.Listed:
			p.halt(report.InstallFailed.Errorf("The host installed %s and did not add it to the profile's bundles.", p.plugin.Name).
				WithFix("Check `dsh.bundle` in package.json. The host printed:\n%s", install.Output).At(p.plugin.AtKey("dsh")))
		default:
			p.judgeStrays(install.Strays, "the install had ended")
			p.summarize("installed %s into the %s profile", p.plugin.ID(), p.Scenario.Profile)
			p.judgeUpdate(install.Version)
		}
	}
})

func (p *Pass) judgeUpdate(installed string) {
	if p.stage != report.Update {
		return
	}
	assertion := report.Assertion{ID: "update.version", Message: "the new version is installed", Expected: p.plugin.Version, Actual: installed}
	if installed == p.plugin.Version {
		p.verify(assertion)
		return
	}
	p.verify(assertion, report.UpdateMismatch.Errorf("After the update the installed version is %q, not %s.", installed, p.plugin.Version))
	p.result.Flow = Halt
}

// Unchecked stands for a stage in which only the new version is looked at, so that the report says whose it was.
var Unchecked = define("unchecked", func(*Pass, struct{}) {})

func (p *Pass) installFailure(install facts.Install) report.Finding {
	failure, plugin := install.Failure, p.plugin
	if refused, ok := p.skippedBundle("refuses to install the plugin"); ok && failure.HostRefused {
		return refused
	}
	switch {
	case len(failure.BlockedBuilds) > 0:
		return p.buildBlocked(failure.BlockedBuilds)
	case len(failure.Missing) > 0:
		return p.missingPackages(failure.Missing)
	case failure.WrongPlatform:
		return report.ContainerUnfit.Errorf("%s is not for the container's system: %s.", plugin.Name, failure.Reason).
			WithFix("Only plugins that run on Linux can be tested. If this one does, correct `os`, `cpu` or `libc` in package.json.")
	case plugin.ManifestHasMark:
		return p.markedManifest()
	}
	return report.InstallFailed.Errorf("`dsh plugin add` failed: %s.", failure.Reason).
		WithFix("Make the tarball install with pnpm. It printed:\n%s", install.Output).At(plugin.AtKey("dependencies"))
}

// missingPackages blames the author only for a dependency that they named, and that nothing shows ever to have existed.
func (p *Pass) missingPackages(missing []facts.MissingPackage) report.Finding {
	var specs []string
	for _, absent := range missing {
		_, isDirect := p.plugin.Dependencies[absent.Name]
		if isDirect && !absent.Listed && !absent.Superseded && len(p.plugin.Packing.Locked[absent.Name]) == 0 {
			return report.DependencyNotFound.Errorf("%s depends on %s, which the registry does not have.", p.plugin.Name, absent).
				At(p.plugin.AtKey("dependencies", absent.Name))
		}
		specs = append(specs, absent.String())
	}
	return report.RegistryUnavailable.Errorf("The registry does not serve %s, though a lockfile, a published package or a later version suggests that it exists.", words.List(specs, 5)).
		WithFix("This is not the plugin's fault. Use a registry or a mirror that has it.")
}

func (p *Pass) buildBlocked(names []string) report.Finding {
	at := p.plugin.AtKey("dependencies", names[0])
	if slices.Contains(names, p.plugin.Name) {
		at = p.plugin.AtKey("scripts")
	}
	return report.BuildBlocked.Errorf("pnpm blocks the install script of %s by default, so `dsh plugin add` fails for users.", strings.Join(names, " and ")).
		WithFix("Ship the built files and drop the script. Or tell users to list the package under `allowBuilds` in the profile's pnpm-workspace.yaml, "+
			"and add to dsh-testkit.yaml:\nallow:\n  builds: ['%s']", strings.Join(names, "', '")).At(at)
}

// Removal judges the uninstall.
var Removal = define("removal", func(p *Pass, removal facts.Removal) {
	switch name := p.plugin.Name; {
	case removal.Failure != "":
		p.halt(report.UninstallFailed.Errorf("`dsh plugin remove %s` failed: %s.", name, removal.Failure))
	case removal.StillListed:
		p.halt(report.UninstallFailed.Errorf("%s is still among the profile's bundles after `dsh plugin remove`.", name))
	default:
		p.summarize("removed %s", name)
	}
})
