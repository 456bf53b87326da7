package judge

import (
	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Day judges a day of virtual time. A timer that brings the host down interrupts the step, and is judged as any crash is.
var Day = defineUnder("use", "day", func(p *Pass, day facts.Day) {
	if day.Ending != nil && !day.Ending.Deliberate() {
		p.report(p.crashOfGuess(day.Ending, "when a long timer of the plugin's fired"))
	}
	var waits []string
	for _, timer := range keep(day.Unfired, func(t facts.Held) bool { return p.isOwn(&t.Origin) }) {
		waits = append(waits, timer.Name)
	}
	if len(waits) > 0 {
		p.observes("use", "The clock did not reach the plugin's timers of "+words.List(sortedSet(waits), 5)+".")
	}
})
