package worker

import (
	"path/filepath"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// addEarlierHost makes the first run one on the host that is upgraded from. The control upgrades too, so that all that
// either host does by itself is in the baseline.
func (a *attempt) addEarlierHost() {
	if a.EarlierHostVersion == "" || !a.reaches(report.Update) {
		return
	}
	if a.tested.role == facts.Control {
		a.old = a.newRun(facts.Control)
	} else if a.old == nil {
		a.old = a.newRun(facts.OldVersion)
	}
	a.old.onEarlierHost, a.old.judge = true, a.judge.OnEarlierHost()
}

// openEarlierHost opens that host on the same home.
func (a *attempt) openEarlierHost() error {
	if a.old == nil || !a.old.onEarlierHost {
		return nil
	}
	earlier := *a.environment
	earlier.Toolkit = filepath.Join(a.Toolkit, wire.EarlierToolkit)
	a.earlierHost = new(*a.host)
	h := a.earlierHost
	h.Version, h.Toolkit, h.Scratch = a.EarlierHostVersion, earlier.Toolkit, filepath.Join(h.Scratch, wire.EarlierToolkit)
	h.Env = append(earlier.userEnv(), canary.Variable+"="+a.Canary)
	return h.Open()
}

// samePlugins gives a first run with no source of its own the package that is being tested.
func (r *run) samePlugins() []*facts.Plugin {
	tested := r.tested.plugin().Package
	r.plugins = []*facts.Plugin{{Package: tested, Bundle: r.dsh().BundleOf(&tested.Manifest)}}
	return r.plugins
}

// hostInUse is the earlier host for the run before an upgrade, and the tested one for all others.
func (r *run) hostInUse() *dsh.Host {
	if r.onEarlierHost {
		return r.earlierHost
	}
	return r.host
}

// newVersion is the run that the update stage installs. An upgrade of the host alone leaves the plugin as it is.
func newVersion(a *attempt) *run {
	if a.UpdateFrom == nil {
		return nil
	}
	return a.tested
}
