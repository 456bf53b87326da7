package render

import (
	"cmp"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	mostGoneNames = 20
	causeBytes    = 300
)

// Statement is one line of a comparison of hosts. Its text is not yet escaped.
type Statement struct{ Label, Text string }

// Comparison says where the plugin breaks, why, and what to declare. It is empty for any other run.
func Comparison(c *report.Compat) []Statement {
	if c == nil {
		return nil
	}
	lines := []Statement{{"declared", cmp.Or(strings.Join(c.Declared, " and "), "no range, so every host")}}
	var untried []string
	for _, host := range c.Hosts {
		if host.Outcome == report.PassedOver {
			lines = append(lines, Statement{"passed over", host.Name + ": " + words.Cut(words.OneLine(host.Cause), causeBytes)})
		} else if host.Outcome == report.Untried && host.Code == "" {
			untried = append(untried, host.Name)
		}
	}
	if len(untried) > 0 {
		lines = append(lines, Statement{"not run", words.List(untried, mostGoneNames)})
	}
	if c.Unlisted != "" {
		lines = append(lines, Statement{"note", c.Unlisted})
	}
	for _, between := range c.Breaks {
		lines = append(lines, breakStatements(between, c.Host(between.Fails))...)
	}
	if c.Range == "" {
		return append(lines, Statement{"declare", "nothing yet: the plugin works on no host that was run"})
	}
	return append(lines, Statement{"declare", `"engines": {"dsh": "` + c.Range + `"}`})
}

func breakStatements(between report.Break, failing report.CompatHost) []Statement {
	where := Statement{"first breaks", "on " + between.Fails + ", after working on " + between.Works}
	if !between.Newer {
		where = Statement{"first works", "on " + between.Works + ", after failing on " + between.Fails}
	}
	if !failing.Declared {
		where.Text += "; the declared range leaves " + between.Fails + " out"
	}
	changed := between.Fails + " lacks " + words.List(mapped(between.Gone, func(api report.HostAPI) string { return "the " + string(api.Kind) + " " + api.Name }), mostGoneNames)
	switch {
	case between.Gone == nil:
		changed = "not known, since the two hosts' APIs could not be listed"
	case len(between.Gone) == 0:
		changed = "both have each service, member, export, event and slot that the plugin's code names"
	}
	return []Statement{where, {"finding", string(failing.Code) + ": " + words.Cut(words.OneLine(failing.Cause), causeBytes)}, {"host change", changed}}
}

func (t *terminal) comparison() {
	t.section()
	for _, line := range Comparison(t.report.Compat) {
		t.labelled(line.Label, Line(line.Text))
	}
}

func comparisonSection(c *report.Compat) section {
	return section{title: "Hosts", entries: mapped(Comparison(c), func(line Statement) string { return "- " + line.Label + ": " + code(line.Text) + "\n" })}
}
