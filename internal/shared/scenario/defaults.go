package scenario

import (
	"cmp"
	"fmt"
	"slices"
)

const defaultOverall Milliseconds = 600_000

// Default returns the scenario of a plugin that has no file.
func Default() Scenario {
	s := base()
	s.complete()
	return s
}

// base is what a file is decoded over.
func base() Scenario {
	return Scenario{
		SchemaVersion: 1,
		Suite:         "quick",
		Profile:       "web",
		Expect:        Expect{Boot: "success"},
		Recovery:      Recovery{OnBootFailure: "remove-plugin"},
		Observers:     Observers{Preferred, Preferred, Preferred, Preferred, Preferred},
		Checks:        Checks{Preferred, Preferred, Preferred, Preferred, Preferred},
		Timeouts:      Timeouts{Install: 300_000, Boot: 30_000, Cleanup: 30_000},
	}
}

// complete fills in the defaults that depend on other values or sit inside lists.
func (s *Scenario) complete() {
	t := &s.Timeouts
	t.Overall = cmp.Or(t.Overall, max(defaultOverall, t.Install+t.Boot+t.Cleanup))
	for i := range s.HTTP.Routes {
		route := &s.HTTP.Routes[i]
		route.Method = cmp.Or(route.Method, "GET")
		route.Expect.Status = cmp.Or(route.Expect.Status, 200)
	}
	if smoke := s.Browser.Smoke; smoke != nil {
		smoke.Path = cmp.Or(smoke.Path, "/")
		smoke.Timeout = cmp.Or(smoke.Timeout, 5000)
	}
}

// ExpectsBootFailure reports whether the host should refuse to boot with the plugin.
func (s *Scenario) ExpectsBootFailure() bool { return s.Expect.Boot == "failure" }

// Skips reports whether guesses must leave a name alone. A command may be listed with its slash.
func (s *Scenario) Skips(name string) bool {
	return slices.Contains(s.Skip, name) || slices.Contains(s.Skip, "/"+name)
}

// ByName returns each observer's mode under its key in the file.
func (o Observers) ByName() map[string]Mode {
	return map[string]Mode{"filesystem": o.Filesystem, "process": o.Process, "ports": o.Ports, "network": o.Network, "canary": o.Canary}
}

// ByName returns each check's mode under its key in the file.
func (c Checks) ByName() map[string]Mode {
	return map[string]Mode{"turn": c.Turn, "sessions": c.Sessions, "toggle": c.Toggle, "browser": c.Browser, "use": c.Use}
}

// SwitchedOff lists the keys of the observers and checks that are off.
func (s *Scenario) SwitchedOff() []string {
	var off []string
	for group, modes := range map[string]map[string]Mode{"observers": s.Observers.ByName(), "checks": s.Checks.ByName()} {
		for name, mode := range modes {
			if mode == Off {
				off = append(off, group+"."+name)
			}
		}
	}
	for _, name := range s.Skip {
		off = append(off, "skip: "+name)
	}
	slices.Sort(off)
	return off
}

// Allowed lists everything that the scenario accepts, one line each.
func (s *Scenario) Allowed() []string {
	var lines []string
	add := func(key string, values []string) {
		for _, value := range values {
			lines = append(lines, key+": "+value)
		}
	}
	add("allow.residue", s.Allow.Residue)
	add("allow.network", s.Allow.Network)
	add("allow.builds", s.Allow.Builds)
	for _, a := range s.Allow.Findings {
		lines = append(lines, fmt.Sprintf("allow.findings: %s (%s)", a, a.Reason))
	}
	if s.ExpectsBootFailure() {
		lines = append(lines, "expect.boot: failure")
	}
	return lines
}

// String names the allowance.
func (a Allowance) String() string {
	if a.Match == "" {
		return a.Code
	}
	return fmt.Sprintf("%s matching %q", a.Code, a.Match)
}
