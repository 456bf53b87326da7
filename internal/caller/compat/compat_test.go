package compat

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// searched runs a search over hosts 1.0.0, 2.0.0 and so on, a letter for each: Works, Fails or Broken, in lower case outside the declared range.
func searched(truth string, all bool) (c *report.Compat, tried string) {
	c = &report.Compat{}
	for i, letter := range truth {
		version := fmt.Sprint(i+1, ".0.0")
		c.Hosts = append(c.Hosts, report.CompatHost{Name: version, Version: version, Declared: letter < 'a', Outcome: report.Untried})
	}
	marks := []byte(strings.Repeat(".", len(truth)))
	for names := Next(c.Hosts, all); len(names) > 0; names = Next(c.Hosts, all) {
		for i, host := range c.Hosts {
			if slices.Contains(names, host.Name) {
				c.Hosts[i].Outcome = map[byte]report.Outcome{'W': report.Works, 'F': report.Fails, 'B': report.PassedOver}[strings.ToUpper(truth)[i]]
				marks[i] = truth[i]
			}
		}
	}
	Conclude(c, nil)
	return c, string(marks)
}

func TestSearch(t *testing.T) {
	for _, test := range []struct {
		truth, tried, declare, breaks string
		all                           bool
	}{
		{truth: "WWWWWWWW", tried: "W......W", declare: ">=1.0.0"},
		{truth: "WWWWWFFF", tried: "W..WWF.F", declare: ">=1.0.0 <=5.0.0", breaks: "5.0.0>6.0.0"},
		{truth: "fFFWWWWW", tried: ".FFWW..W", declare: ">=4.0.0", breaks: "4.0.0>3.0.0"},
		{truth: "wWWWwwff", tried: ".W.W.wff", declare: ">=2.0.0 <=6.0.0", breaks: "6.0.0>7.0.0"},
		{truth: "BWBBFFB", tried: "BWBBFFB", declare: "2.0.0", breaks: "2.0.0>5.0.0"},
		{truth: "WWB", tried: "WWB", declare: ">=1.0.0 <=2.0.0"},
		{truth: "WFW", tried: "WFW", declare: "1.0.0 || >=3.0.0", breaks: "1.0.0>2.0.0 3.0.0>2.0.0", all: true},
		{truth: "wwff", tried: "wwff", declare: ">=1.0.0 <=2.0.0", breaks: "2.0.0>3.0.0"},
		{truth: "FFF", tried: "F.F"},
		{truth: "BB", tried: "BB"},
	} {
		c, tried := searched(test.truth, test.all)
		var breaks []string
		for _, between := range c.Breaks {
			breaks = append(breaks, between.Works+">"+between.Fails)
		}
		if tried != test.tried || c.Range != test.declare || strings.Join(breaks, " ") != test.breaks {
			t.Errorf("%s: tried %s, range %q, breaks %s", test.truth, tried, c.Range, breaks)
		}
	}
}

func TestConclude_AVersionThatFailsInOneFormIsNotDeclared(t *testing.T) {
	c := &report.Compat{Hosts: []report.CompatHost{
		{Name: "1.0.0", Version: "1.0.0", Outcome: report.Works}, {Name: "2.0.0", Version: "2.0.0", Outcome: report.Works}, {Name: "pypi:2.0.0", Version: "2.0.0", Outcome: report.Fails},
	}}
	kept, gone := report.HostAPI{Kind: report.Service, Name: "tools"}, report.HostAPI{Kind: report.Member, Name: "session.events"}
	Conclude(c, map[string][]report.HostAPI{"2.0.0": {kept, gone}, "pypi:2.0.0": {kept}})
	if c.Range != "1.0.0" || !slices.Equal(c.Breaks[0].Gone, []report.HostAPI{gone}) {
		t.Errorf("got %+v", c)
	}
}
