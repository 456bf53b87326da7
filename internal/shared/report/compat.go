package report

// Compat is the answer of `dsh-test compat`: which hosts the plugin works on.
type Compat struct {
	Declared []string     `json:"declared" doc:"The ranges that package.json declares: engines.dsh, or else those of the host's packages among the peers."`
	Range    string       `json:"range" doc:"The range to declare, from the hosts that were run; empty when the plugin works on none."`
	Hosts    []CompatHost `json:"hosts" doc:"Every candidate, the oldest first."`
	Unlisted string       `json:"unlisted,omitempty" doc:"Which published hosts could not be listed, and why."`
	Breaks   []Break      `json:"breaks" doc:"Each place where the plugin works on one host and fails on its neighbour."`
}

// Outcome is what one host showed.
type Outcome string

// The outcomes.
const (
	Works Outcome = "works"
	Fails Outcome = "fails"
	// PassedOver is a host that is itself broken, or on which the plugin could not be judged.
	PassedOver Outcome = "passed-over"
	Untried    Outcome = "untried"
)

// CompatHost is one candidate.
type CompatHost struct {
	Name     string  `json:"name" doc:"As --dsh names it."`
	Version  string  `json:"version" doc:"The release that it is."`
	Declared bool    `json:"declared" doc:"Whether the declared ranges hold it."`
	Outcome  Outcome `json:"outcome" jsonschema:"enum=works,enum=fails,enum=passed-over,enum=untried" doc:"What it showed."`
	Code     Code    `json:"code,omitempty" doc:"The first error on it."`
	Cause    string  `json:"cause,omitempty" doc:"That error's message."`
}

// Break is a pair of hosts with no other between them that could be run.
type Break struct {
	Works string    `json:"works" doc:"The host on which the plugin works."`
	Fails string    `json:"fails" doc:"The host on which it fails."`
	Newer bool      `json:"newer" doc:"Whether the failing one is the newer."`
	Gone  []HostAPI `json:"gone,omitzero" doc:"What the plugin's code names that only the working host has. Absent when the two could not be compared."`
}

// APIKind is a kind of thing that a host offers to plugins.
type APIKind string

// The kinds.
const (
	Service  APIKind = "service"
	Member   APIKind = "member"
	Export   APIKind = "export"
	Event    APIKind = "event"
	PageSlot APIKind = "slot"
)

// APIKinds lists them.
var APIKinds = []APIKind{Service, Member, Export, Event, PageSlot}

// HostAPI is one thing that a host offers.
type HostAPI struct {
	Kind APIKind `json:"kind" jsonschema:"enum=service,enum=member,enum=export,enum=event,enum=slot" doc:"A member is a method or property of a service or of an exported class."`
	Name string  `json:"name" doc:"Such as tools, session.events or @deepseek-ai/dsh-tools#defineTool."`
}

// Host returns the candidate of that name.
func (c *Compat) Host(name string) CompatHost {
	for _, host := range c.Hosts {
		if host.Name == name {
			return host
		}
	}
	return CompatHost{}
}

// Judged reports whether the plugin was seen to work on the host, or to fail.
func (h CompatHost) Judged() bool { return h.Outcome == Works || h.Outcome == Fails }

// Decides reports whether a leg on the host bears on the verdict. Outside a comparison, where c is nil, each does.
// So does the leg of an untried host, since there the run itself went wrong.
func (c *Compat) Decides(name string) bool {
	if c == nil {
		return true
	}
	host := c.Host(name)
	return host.Outcome == Untried || host.Declared && host.Judged()
}
