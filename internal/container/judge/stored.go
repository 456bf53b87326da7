package judge

import (
	"path"
	"regexp"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// StoredData judges whether the update has kept what the scenario declares as the user's data.
var StoredData = defineUnder("use", "stored-data", func(p *Pass, seen facts.StoredData) {
	lost := keep(seen.Lost, func(name string) bool {
		return covered(name, p.Scenario.Allow.Residue) && !disposable.MatchString(name)
	})
	var findings []report.Finding
	if len(lost) > 0 {
		loss := "The new version destroyed " + words.List(lost, 3) + ", which the old one had stored"
		if p.onlyHostChanges() {
			loss = "The upgrade of the host destroyed " + words.List(lost, 3) + ", which the plugin had stored on DSH " + p.EarlierHostVersion
		}
		finding := report.DataLost.Errorf("%s, and no other file holds what was in it.", loss).
			At(p.plugin.AtText(p.plugin.Entry(), path.Base(lost[0]), "'"+path.Base(path.Dir(lost[0]))+"'"))
		if seen.Opaque {
			finding = asWarning(finding)
		}
		findings = append(findings, finding)
	}
	p.verify(report.Assertion{ID: "update.data", Message: "the update kept the declared data"}, findings...)
})

// disposable matches the names of what a plugin may drop or make again.
var disposable = regexp.MustCompile(`(?i)(\b|_)(caches?|te?mp|locks?|pid|logs?|wal|shm|journal)(\b|_)`)
