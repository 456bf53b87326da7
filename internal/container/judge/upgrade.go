package judge

import (
	"fmt"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// addEarlierHost gives the host that is upgraded from a judge of its own, with its own control and gaps. The two share the plugin's runs.
func (a *Attempt) addEarlierHost(control []facts.Record) (err error) {
	setting := a.Setting
	setting.HostVersion, setting.EarlierHostVersion = a.EarlierHostVersion, ""
	if a.earlier, err = NewAttempt(setting, control, a.read); err == nil {
		a.earlier.isEarlier = true
		a.earlier.runs[facts.OldVersion], a.earlier.runs[facts.Subject] = a.runs[facts.OldVersion], a.runs[facts.Subject]
	}
	return err
}

// OnEarlierHost returns the judge of the run that comes before a host upgrade.
func (a *Attempt) OnEarlierHost() *Attempt { return a.earlier }

// onlyHostChanges reports whether the first run is the subject itself, on the earlier host.
func (p *Pass) onlyHostChanges() bool {
	return (p.isEarlier || p.earlier != nil) && p.Scenario.Subject.UpdateFrom == ""
}

// firstRun names what is used before the update stage, to follow "the".
func (p *Pass) firstRun() string {
	switch {
	case p.onlyHostChanges():
		return "plugin on DSH " + p.HostVersion
	case p.isEarlier:
		return fmt.Sprintf("old version %s on DSH %s", p.plugin.ID(), p.HostVersion)
	}
	return "old version " + p.plugin.ID()
}

// Updated stands for a new version, or a new host, that has been through all that the old one has.
var Updated = define("updated", func(p *Pass, _ struct{}) {
	switch from := p.details.Subject.UpdateFrom; {
	case p.onlyHostChanges():
		p.summarize("upgraded DSH from %s to %s, where the plugin works on what it had stored", p.EarlierHostVersion, p.HostVersion)
	case p.earlier != nil:
		p.summarize("upgraded DSH from %s and the plugin from %s, which works on what the old version stored", p.EarlierHostVersion, from)
	default:
		p.summarize("updated from %s to %s, which works on what the old version stored", from, p.plugin.Version)
	}
})

// unusableFirstRun is accountOldVersion's result for a first run that could not be packed or installed.
func (p *Pass) unusableFirstRun() Result {
	if p.onlyHostChanges() {
		return p.onlyIfHalted(report.OldVersionUnusable, "On DSH "+p.HostVersion+", the plugin")
	}
	return p.onlyIfHalted(report.OldVersionUnusable, "The old version")
}
