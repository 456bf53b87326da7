package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/org/dsh-testkit/internal/caller/controller"
	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/suggest"
)

const (
	minRepeat, maxRepeat = 2, 20
	fullSuiteAttempts    = 5
	maxShards            = 256 // the most jobs that a GitHub matrix has
)

// machineFlags say where plugins run. No scenario can set them.
type machineFlags struct {
	runner         controller.RunnerName
	hostResolution controller.Resolution
	baseImage      string
	// timeout is 0 for no limit.
	timeout                     time.Duration
	unsafeLocal, userNamespaces bool
}

// runFlags are the flags of the commands that run plugins.
type runFlags struct {
	machineFlags
	set *pflag.FlagSet
	// subcommand comes before the source in the command that repeats the run.
	subcommand []string

	config, suite, profile, updateFrom, build string
	hosts, with, sandbox                      []string
	expectRows, expectServices, expectTools   []string
	nodes                                     []int
	repeat, jobs                              int
	stage, output, shard, upgradeFrom         string
	allowMutable, json                        bool
}

func (m *machineFlags) add(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar((*string)(&m.runner), "runner", string(controller.Docker), "`RUNNER` is docker or local")
	set.BoolVar(&m.unsafeLocal, "unsafe-local", false, "consent to --runner local, which runs plugin code on this machine")
	set.StringVar(&m.baseImage, "base-image", "", "the Debian `IMAGE` with Node to run in (default: $DSH_TESTKIT_BASE_IMAGE, else the official slim image of the chosen Node)")
	set.StringVar((*string)(&m.hostResolution), "host-resolution", string(controller.AsOfRelease), "resolve the host's dependencies as of its release, or as of today: `WHEN` is release or latest")
	set.BoolVar(&m.userNamespaces, "allow-user-namespaces", false, "consent to loosening the container of a bwrap leg")
	set.DurationVar(&m.timeout, "timeout", 0, "stop the whole run after this `DURATION`, such as 15m, and keep its report (default: no limit)")
	complete(cmd, "runner", asStrings(controller.RunnerNames)...)
	complete(cmd, "host-resolution", asStrings(controller.Resolutions)...)
}

func (f *runFlags) add(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringArrayVar(&f.hosts, "dsh", nil, "the `HOST`: an npm version, latest, pypi:VERSION, pypi:latest, or the path of a wheel or of a folder of tarballs; repeat it for a matrix (default: the newest working release that the plugin's ranges allow)")
	set.StringVar(&f.upgradeFrom, "upgrade-host-from", "", "an older `HOST`, to use the plugin on first and then upgrade from")
	set.StringVar(&f.stage, "case", "", "stop after this `STAGE`, and clean up")
	set.StringVar(&f.shard, "shard", "", "run only part `I/N` of the legs; join the parts with merge")
	complete(cmd, "case", stageNames()...)
	f.addShared(cmd)
}

// addShared adds the flags that compat has too.
func (f *runFlags) addShared(cmd *cobra.Command) {
	set := cmd.Flags()
	f.set, set.SortFlags = set, false
	set.Func("node", "a `MAJOR` version of Node: 22, 24 or 26; repeat it for a matrix (default: the newest that engines.node allows)", f.addNodes)
	set.StringVar(&f.config, "config", "", "the scenario `FILE` (default: dsh-testkit.yaml, here or in the source directory; needed where both have one)")
	set.StringVar(&f.build, "build", "", "the package `SCRIPT` to run before packing, or none to run neither prepublishOnly nor build")
	set.StringVar(&f.output, "output", "", "the run directory; `DIR` must be absent or empty (default: .dsh-testkit/runs/<id>)")
	set.BoolVar(&f.json, "json", false, "print only report.json on standard output")
	set.StringVar(&f.profile, "profile", "", "the DSH profile's `NAME` (default: web)")
	set.StringVar(&f.suite, "suite", "", "`SUITE` is quick (one attempt) or full (five)")
	set.IntVar(&f.repeat, "repeat", 0, "run `N` attempts, 2 to 20; attempts that disagree are flaky")
	set.StringArrayVar(&f.expectRows, "expect-row", nil, "a row `ID` that must be active; repeatable, and replaces the scenario's list")
	set.StringArrayVar(&f.expectServices, "expect-service", nil, "a service `NAME` that must be provided; likewise")
	set.StringArrayVar(&f.expectTools, "expect-tool", nil, "a tool `NAME` that must be registered; likewise")
	set.StringVar(&f.updateFrom, "update-from", "", "the `SOURCE` of an older version, to install and use first")
	set.StringArrayVar(&f.with, "with", nil, "the `SOURCE` of a companion plugin; repeatable")
	set.StringSliceVar(&f.sandbox, "sandbox", nil, "a `LIST` of landlock and bwrap, for one leg under each")
	set.BoolVar(&f.allowMutable, "allow-mutable-source", false, "accept an npm range or tag, a Git branch or tag, or a tarball URL")
	set.IntVar(&f.jobs, "jobs", 0, "run `N` legs at once (default: from the engine's CPUs and memory)")
	f.machineFlags.add(cmd)
	complete(cmd, "suite", "quick", "full")
	complete(cmd, "sandbox", scenario.Landlock, scenario.Bwrap)
}

func (f *runFlags) addNodes(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		major, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("give only the major version, such as %d", scenario.DefaultNode)
		}
		f.nodes = unique(append(f.nodes, major))
	}
	return nil
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag was just added
}

func stageNames() []string { return asStrings(report.StageOrder) }

func asStrings[T ~string](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

func oneOf[T ~string](name string, value T, valid ...T) error {
	if slices.Contains(valid, value) {
		return nil
	}
	return fmt.Errorf("%s cannot be %q; %s", name, value, suggest.OneOf(string(value), asStrings(valid)))
}

func (m *machineFlags) check() error {
	err := errors.Join(oneOf("--runner", m.runner, controller.RunnerNames...), oneOf("--host-resolution", m.hostResolution, controller.Resolutions...))
	if m.timeout < 0 {
		return fmt.Errorf("--timeout is %s, and must not be negative", m.timeout)
	}
	if isLocal := m.runner == controller.Local; err == nil && isLocal && !m.unsafeLocal {
		return errors.New("--runner local runs package scripts and plugin code on this machine, with your rights; add --unsafe-local to consent")
	} else if err == nil && isLocal && m.baseImage != "" {
		return errors.New("--base-image has no effect with --runner local")
	}
	return err
}

// newController returns a controller that reports its progress on standard error. done closes both.
func (a *app) newController(ctx context.Context, m machineFlags) (c *controller.Controller, done func(), err error) {
	if err := m.check(); err != nil {
		return nil, nil, err
	}
	cancel := func() {}
	if m.timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, m.timeout)
	}
	progress := render.NewProgress(a.Stderr, a.style(a.Stderr))
	c, err = controller.New(ctx, controller.Options{
		Environ: a.Environ, Getenv: a.getenv, Version: a.version(), Progress: progress,
		Runner: m.runner, BaseImage: cmp.Or(m.baseImage, a.getenv("DSH_TESTKIT_BASE_IMAGE")),
		HostResolution: m.hostResolution, UserNamespaces: m.userNamespaces,
	})
	return c, func() {
		progress.Close()
		c.Close()
		cancel()
	}, err
}

// plan checks the flags that are about the run as a whole, and returns a plan with no plugin yet.
func (f *runFlags) plan() (*controller.Plan, error) {
	plan := &controller.Plan{Case: report.StageID(f.stage), Jobs: f.jobs, Output: f.output}
	problems := []error{f.check()}
	if f.set.Changed("case") {
		problems = append(problems, oneOf("--case", f.stage, stageNames()...))
	}
	if f.set.Changed("repeat") && (f.repeat < minRepeat || f.repeat > maxRepeat) {
		problems = append(problems, fmt.Errorf("--repeat is %d, and must be from %d to %d", f.repeat, minRepeat, maxRepeat))
	}
	if f.set.Changed("jobs") && f.jobs < 1 {
		problems = append(problems, fmt.Errorf("--jobs is %d, and must be at least 1", f.jobs))
	}
	if f.set.Changed("shard") {
		index, total, _ := strings.Cut(f.shard, "/")
		plan.Shard, _ = strconv.Atoi(index)
		plan.Shards, _ = strconv.Atoi(total)
		if plan.Shard < 1 || plan.Shard > plan.Shards || plan.Shards > maxShards {
			problems = append(problems, fmt.Errorf("--shard is %q, and must be I/N with I from 1 to N and N at most %d, such as 2/3", f.shard, maxShards))
		}
	}
	if hosts := published(f.hosts); len(hosts) > 0 {
		problems = append(problems, scenario.CheckFlag("--dsh", "dsh.version", anyOf(hosts)))
	}
	if f.set.Changed("upgrade-host-from") && len(published([]string{f.upgradeFrom})) > 0 {
		problems = append(problems, scenario.CheckFlag("--upgrade-host-from", "dsh.version", f.upgradeFrom))
	}
	for _, flag := range []struct {
		name, key string
		value     any
	}{
		{"node", "node", anyOf(f.nodes)}, {"sandbox", "sandbox", anyOf(f.sandbox)},
		{"suite", "suite", f.suite}, {"profile", "profile", f.profile}, {"build", "subject.build", f.build},
	} {
		if f.set.Changed(flag.name) {
			problems = append(problems, scenario.CheckFlag("--"+flag.name, flag.key, flag.value))
		}
	}
	return plan, errors.Join(problems...)
}

// published leaves out the hosts that are builds on this machine, since the scenario's rules do not admit those.
func published(hosts []string) []string {
	return slices.DeleteFunc(unique(hosts), func(host string) bool {
		_, err := os.Stat(host)
		return controller.HostName(host).IsPath() && (err == nil || strings.ContainsAny(host, `/\`) || strings.HasSuffix(host, ".whl"))
	})
}

func anyOf[T any](items []T) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values
}

func asNumerals(numbers []int) (texts []string) {
	for _, number := range numbers {
		texts = append(texts, strconv.Itoa(number))
	}
	return texts
}

func unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item T) (repeated bool) {
		repeated, seen[item] = seen[item], true
		return repeated
	})
}

// words repeats the flags that were given, but for those named and those that do not bear on a leg's result.
func (f *runFlags) words(except ...string) []string {
	var words []string
	except = append(except, "output", "json", "no-color", "jobs", "shard", "resume", "key", "timeout")
	f.set.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		} else if flag.Name == "node" {
			values = asNumerals(f.nodes)
		}
		for _, value := range values {
			switch {
			case slices.Contains(except, flag.Name):
			case flag.Value.Type() != "bool":
				words = append(words, "--"+flag.Name, value)
			case value == "true":
				words = append(words, "--"+flag.Name)
			}
		}
	})
	return words
}
