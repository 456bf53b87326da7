package report

// Faults of the machinery. None of them blames the plugin.
var (
	EngineUnavailable = blocking("engine.unavailable", KindInfrastructure,
		"The Docker engine did not answer, or could not provide an image or a container.",
		"Start Docker, or point DOCKER_HOST at a running engine; `dsh-test doctor` checks the set-up.")
	RegistryUnavailable = blocking("registry.unavailable", KindInfrastructure,
		"The package registry failed, stalled, refused the credentials or served wrong bytes, after retries.",
		"Check the registry, token, proxy and CA settings in your environment and user npmrc, then run again.")
	PipMissing = blocking("pip.missing", KindInfrastructure,
		"A `pypi:` host is downloaded by your own pip, and `pip3` is not on the PATH.",
		"Install pip, or pass --dsh the path of a wheel.")
	RegistryIncomplete = blocking("package.registry-incomplete", KindInfrastructure,
		"The registry does not serve a version that the build needs, though a lockfile, another package or a later version shows that it exists.",
		"Use a registry that serves it; or pack the plugin yourself, and test the tarball.")
	BuildUnavailable = blocking("package.build-unavailable", KindInfrastructure,
		"The build needs a program, a server, a Node version, Git history or files that the container does not have.",
		"Use a base image that has what it needs; or pack the plugin yourself, and test the tarball.")
	DiskFull = blocking("disk.full", KindInfrastructure,
		"The cache, the run directory or the engine's storage ran out of space.",
		"Free some space; `dsh-test cache prune --all` removes everything that dsh-test stored.")
	DiskUnwritable = blocking("disk.unwritable", KindInfrastructure,
		"The cache or the run directory cannot be written.",
		"Set DSH_TESTKIT_CACHE, or pass --output, to name a directory that you can write to.")
	TimeLimitReached = blocking("run.time-limit", KindInfrastructure,
		"The whole run reached the limit of `--timeout`, or of the action's input `timeout-minutes`. The report holds the evidence up to then.",
		"Raise the limit, or spread the legs over several jobs with --shard.")
	RunInterrupted = blocking("run.interrupted", KindInfrastructure,
		"The run got SIGINT or SIGTERM. The report holds the evidence up to then.",
		"Run it again.")
	WorkerLost = blocking("run.worker-lost", KindInfrastructure,
		"The container or its stream ended before the lifecycle did.",
		"Check that the engine is running and has memory to spare, then run again.")
	PageTooSlow = blocking("client.too-slow", KindInfrastructure,
		"The machine was too busy or too slow for the visit of the page to finish.",
		"Run fewer legs at once, or raise `timeouts.bootMs`.")
	InternalError = blocking("run.internal-error", KindInfrastructure,
		"dsh-test could not do its own part of the work.",
		"Run it again; if it recurs, report it with the run directory.")
	CleanupFailed = blocking("run.cleanup-failed", KindCleanup,
		"The container or the worker's directory could not be removed.",
		"Remove it by hand; the next run also sweeps up leftovers of ours.")
	HostBroken = blocking("host.broken", KindDSH,
		"The host does not install, or cannot run a bundle that does nothing. No plugin could pass on it.",
		"Test on another version with --dsh.")
	CompanionBroken = blocking("companion.broken", KindInfrastructure,
		"A companion plugin does not pack, install or boot even without the plugin under test.",
		"Pin a version of the companion that works on this host, or take it out of `with`.")
)

// Codes with a verdict of their own.
var (
	InvalidInput = deciding("run.invalid-input", KindInfrastructure, Invalid,
		"A leg did not run, because its source, scenario or flags are bad. The other entries of a batch still run.",
		"Correct the input and run again; a batch continues with --resume.")
	AttemptsDisagree = deciding("run.flaky", KindAssertion, Flaky,
		"Repeated attempts gave different results.",
		"Compare the attempts' reports, and look for races, randomness and dependence on the clock.")
)

// Things that could not be observed. As errors they give the verdict unsupported.
var (
	CoverageMissing = blocking("coverage.unavailable", "",
		"An observer or a check that the scenario requires could not run, or a default check does not work on this host.",
		"Run where it is available, or set it to `preferred`.")
	PaneUnopened = blocking("client.pane-unopened", "",
		"A settings section or a tab of the plugin's could not be opened, so it is untested. It is an error under `checks.browser: required`.",
		"See in the screenshots what hides or replaces it. If a user can open it, report that with the run directory.")
	SandboxUnavailable = blocking("sandbox.unavailable", "",
		"A sandbox backend that the scenario asks for could not run.",
		"For bwrap pass --allow-user-namespaces; on Ubuntu also run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Landlock needs Linux 5.13 and Docker 20.10.18.")
	NodeExcluded = blocking("node.excluded", "",
		"The plugin ran on a Node that its `engines.node` excludes. That is a warning if it passes; if not, the Node may be the cause.",
		"Run on a Node in that range, with --node or --base-image, or widen the range.")
	ContainerUnfit = blocking("container.unfit", "",
		"The plugin needs a system, a library or more room than the container has. Its users may well have that.",
		"Test in an image that has it, with --base-image.")
	RangeUntested = blocking("compat.range-untested", "",
		"`compat` found no host in the declared range on which the plugin could be judged.",
		"See why each host was passed over. Name one that works with --dsh, or correct the range in package.json.")
	ProbeDetached = blocking("host.probe-detached", "",
		"The host runs, but in a way that this release of dsh-test cannot look inside.",
		"This is not the plugin's fault. Upgrade dsh-test, or test on an older host with --dsh.")
	OldVersionUnusable = blocking("update.old-version-unusable", "",
		"The version to update from does not pack or install, or the plugin does not install on the host to upgrade from, so the update was not tested.",
		"Point `updateFrom` at a version that users can install, and --upgrade-host-from at a host that the plugin supports.")
)

// Faults that end the lifecycle.
var (
	RunTimeout = blocking("run.timeout", KindTimeout,
		"A command, or the attempt as a whole, passed its time limit.",
		"Look in the log for what it waited on; if it is only slow, raise the limit under `timeouts`.")
	ResourceExhausted = blocking("run.resource-exhausted", KindSubject,
		"The plugin used up the container's memory, processes or disk.",
		"Bound what the plugin allocates, starts or writes.")
	OutputFlood = blocking("output.flood", KindSubject,
		"One command wrote more than 8 MiB to one stream.",
		"Print less: send detail to the host's logger at debug level.")
	SourceUnavailable = blocking("source.unavailable", KindInfrastructure,
		"A Git or URL source could not be fetched.",
		"Check the address and the commit. Only public hosts are reachable: clone a private one yourself and test the directory.")
	ManifestInvalid = blocking("package.manifest-invalid", KindSubject,
		"package.json is missing or is not a valid manifest.",
		"Give package.json a name, a version and a `dsh.bundle.patch`, as valid JSON.")
	RestoreFailed = blocking("package.restore-failed", KindSubject,
		"The development dependencies that a pack script needs did not install.",
		"Make a frozen install succeed in a fresh clone.")
	PackFailed = blocking("package.pack-failed", KindSubject,
		"The build script or `npm pack` failed.",
		"Make `npm pack` succeed in a fresh clone.")
	TarballInvalid = blocking("package.tarball-invalid", KindSubject,
		"The tarball cannot be read, or expands past the limit.",
		"Make it with `npm pack`, and keep it under 1 GiB and 200,000 files unpacked.")
	NoBundle = blocking("package.no-bundle", KindSubject,
		"The manifest has no `dsh.bundle.patch`, so the package installs and does nothing.",
		`Add "dsh": {"bundle": {"patch": "./cordis.patch.yml"}} to package.json.`)
	FileNotPacked = blocking("package.file-missing", KindSubject,
		"The host needs a file that is not in the tarball.",
		"Add the file to `files` in package.json, or build it before packing.")
	DependencyUndeclared = blocking("package.dependency-missing", KindSubject,
		"The plugin imports a package that installing it does not bring.",
		"List the package under `dependencies`, or bundle it.")
	DependencyNotFound = blocking("install.dependency-not-found", KindSubject,
		"A dependency, or the version that is asked for, is not in the registry.",
		"Correct the name or the range, or publish that package first.")
	BuildBlocked = blocking("install.build-blocked", KindSubject,
		"pnpm refuses install scripts by default, so users cannot install the plugin as it is.",
		"Ship the built files and drop the script; or tell users to add the package under `allowBuilds`, and declare it in `allow.builds`.")
	InstallFailed = blocking("install.failed", KindSubject,
		"`dsh plugin add` failed.",
		"Fix the quoted error; the install log has the rest.")
	PatchInvalid = blocking("patch.invalid", KindSubject,
		"The host cannot read the bundle's patch.",
		"Make the patch a YAML list of entries, and quote names that start with @.")
	RowModuleUnknown = blocking("patch.module-unknown", KindSubject,
		"A row names a module that is not installed, or a subpath that its package does not export.",
		"Set the row's `name` to the package's name, or to a subpath in its `exports`.")
	BundleSkipped = blocking("patch.bundle-skipped", KindSubject,
		"The host installed the package and left its rows out, as newer hosts do when its range excludes them.",
		"Widen `engines.dsh`, or without it the `@deepseek-ai/dsh*` peer ranges; or test on a host that they allow.")
	NameTaken = blocking("boot.name-taken", KindSubject,
		"A row id, service, tool, route or command of the plugin's already belongs to the host or to another plugin.",
		"Rename it, for example with the plugin's name as a prefix.")
	ServiceMissing = blocking("boot.service-missing", KindSubject,
		"A row waits for a service that nothing provides in this profile.",
		"Correct the name in `inject`; for an optional service use `ctx.inject([...], callback)`; for another plugin's, add it to `with`.")
	APIMissing = blocking("boot.api-missing", KindSubject,
		"The plugin uses an export or a method that this host does not have.",
		"Use what this host offers, or narrow the `@deepseek-ai/dsh*` peer range to the hosts that have it.")
	ConfigInvalid = blocking("boot.config-invalid", KindSubject,
		"A row's config does not satisfy the plugin's own schema.",
		"Give the field a default, or set it in the patch; if users must supply it, set it under `config` in the scenario.")
	BootFailed = blocking("boot.failed", KindSubject,
		"The host did not start with the plugin, or a row of the plugin's did not become active.",
		"Fix the quoted error; the boot log has the whole stack.")
	BootTimeout = blocking("boot.timeout", KindTimeout,
		"The host did not finish starting in time.",
		"Let `apply` return, and do long work in the background; if it is only slow, raise `timeouts.bootMs`.")
	BootUnexpected = blocking("boot.unexpected-success", KindAssertion,
		"The scenario expects the host to refuse to boot, and it booted.",
		"Throw from `apply` in this situation, or set `expect.boot: success`.")
	HostCrashed = blocking("host.crashed", KindSubject,
		"The host booted and then ended while the plugin was loaded.",
		"Catch errors in timers, promises and child processes (`child.on('error')`), and never call `process.exit`.")
	HostUnresponsive = blocking("host.unresponsive", KindTimeout,
		"The running host did not finish a tool call, a turn or a switch in time.",
		"Make sure that every hook, tool and disposer settles; if it is only slow, raise `timeouts.bootMs`.")
	UpdateMismatch = blocking("update.not-applied", KindSubject,
		"After the update the installed package is not the new version.",
		"Keep the package's name, and point `updateFrom` at an earlier version of it.")
	UninstallFailed = blocking("uninstall.failed", KindSubject,
		"`dsh plugin remove` failed or left the plugin in the profile.",
		"Keep the plugin from changing the profile's package.json and node_modules.")
	RebootFailed = blocking("reboot.failed", KindSubject,
		"The host does not boot after the plugin was removed.",
		"Write nothing that the host reads at start-up and that depends on the plugin.")
)

// Faults and warnings that the lifecycle goes on past. `allow.findings` can accept them.
var (
	HostMixed = allowable("host.mixed-closure",
		"The installed host holds packages of more than one DSH version, so the result is not exactly that version's.",
		"Prefer a version whose packages the registry serves whole.")
	HostUndated = allowable("host.undated",
		"The registry gives no release dates, so the host's dependencies are today's and not those of its release.",
		"Use a registry whose package metadata has the `time` field, or ask for today's versions with `--host-resolution latest`.")
	HostPassedOver = allowable("host.passed-over",
		"The newest suitable release is itself broken, so an older one was used.",
		"Pin `dsh.version` in the scenario to skip the search.")
	PeerExcludesHost = allowable("package.peer-excludes-host",
		"`engines.dsh`, or without it a `@deepseek-ai/dsh*` peer range, excludes the host. Newer hosts skip such a bundle.",
		"Widen the range, or test on a host that it allows.")
	BuildNotRun = allowable("package.build-not-run",
		"The build could not run, so the built files that the source already holds were tested.",
		"Remove the cause that the message names. If those files are what you publish, set `subject.build` to `none`.")
	PrepublishFailed = allowable("package.prepublish-failed",
		"The prepublishOnly script failed, and a complete tarball could be made all the same.",
		"If it fails for you too, it will stop `npm publish`. If it needs what only your release has, name the build alone in `subject.build`, or `none`.")
	LockfileMismatch = allowable("package.lockfile-mismatch",
		"The lockfile disagrees with package.json or with `packageManager`, so the development dependencies were installed without it.",
		"Run your package manager's install and commit the lockfile that it writes.")
	GitNeedsBuild = allowable("package.git-needs-build",
		"Installing from Git needs a build, which pnpm blocks by default.",
		"Publish a tarball or commit the built files; or tell users to add the package under `allowBuilds`, and declare it in `allow.builds`.")
	GitInstallBroken = allowable("package.git-install-broken",
		"The README tells users to install from Git, and the repository lacks a file that the host needs.",
		"Commit the built files, or tell users to install the published package.")
	SecondHostCopy = allowable("package.second-host-copy",
		"The plugin brings its own copy of a host package, which shadows the host's.",
		"Move the package from `dependencies` to `peerDependencies`.")
	PatchIgnored = allowable("patch.entry-ignored",
		"The host skipped an entry of the patch, because no row in this profile has its id.",
		"Correct the id; a new row belongs under `insert`.")
	PatchEmpty = allowable("patch.no-effect",
		"The patch adds no row and changes none, so the plugin does nothing.",
		"Put the plugin's row under `insert`.")
	ExpectationUnmet = allowable("expect.missing",
		"A row, service or tool that the scenario names is not there.",
		"Register it, or correct the scenario.")
	ChildFailed = allowable("register.child-failed",
		"A `ctx.inject` callback or a child plugin threw. The host prints nothing, and the feature is missing.",
		"Fix the quoted error.")
	ToolShadowed = allowable("register.tool-shadowed",
		"An agent gets a built-in tool of the same name, so the model never sees the plugin's.",
		"Rename the tool, for example with the plugin's name as a prefix.")
	ToolSchemaInvalid = allowable("register.tool-schema",
		"The host cannot list the tools, because a schema of the plugin's is not plain JSON.",
		"Leave `undefined` and functions out of `parameters`.")
	ToolUnsendable = allowable("register.tool-unsendable",
		"The host passes a tool's name and schema to the model as they are, and DeepSeek's API refuses the whole request over this one.",
		"Use only letters, digits, `_` and `-` in a name of up to 64 characters, and give `parameters` the root `type: 'object'`.")
	RouteFailed = allowable("http.mismatch",
		"A declared route did not answer as expected.",
		"Fix the handler, or correct `http.routes`.")
	ClientFailed = allowable("client.load-failed",
		"The plugin's browser half does not load or does not become active, which blanks the whole page.",
		"Fix the quoted error; the console log has the rest.")
	ClientError = allowable("client.uncaught-error",
		"The page threw an error that it does not throw without the plugin.",
		"Fix the quoted error; the console log has the rest.")
	SlotCrashed = allowable("client.slot-crashed",
		"A component that the plugin put in a slot threw while it was drawn.",
		"Fix the quoted error; the screenshots show where.")
	SlotUnknown = allowable("client.slot-unknown",
		"The client waits for a slot that this host does not declare. It is a warning.",
		"Correct the name. If the slot belongs to another host version or another plugin, allow this finding.")
	RouteAbsent = allowable("client.route-absent",
		"The client asks the host for a path that no route serves. It is a warning unless the path is of the plugin's own.",
		"Register that route, or correct the path in the client.")
	PageTimeout = allowable("client.timeout",
		"The page did not settle in time.",
		"Let the client's `apply` return, and keep long work off the page's main thread.")
	PageMismatch = allowable("client.mismatch",
		"The page does not show what `browser.expect` or `browser.smoke` describes.",
		"Fix the client, or correct the scenario; the screenshots show the page.")
	TurnFailed = allowable("turn.failed",
		"An agent turn that completes without the plugin fails with it.",
		"Fix the hook: it must not throw, and it must return `next()` or a decision.")
	ListenerFailed = allowable("turn.listener-failed",
		"An event listener of the plugin's throws during an agent turn. The host carries on and shows nothing. It is an error when the listener fails on every event.",
		"Fix the quoted error: the rest of the listener does not run.")
	MessageIDRepeated = allowable("turn.message-id-repeated",
		"Two messages of one session have the same id, so the page cannot show its history.",
		"Give each message a fresh id, such as `crypto.randomUUID()`.")
	UseFailed = allowable("use.failed",
		"A tool, command, route, RPC method, skill, model provider or preset fails in a way that the guessed input cannot explain.",
		"Fix the quoted error.")
	UseDoubtful = allowable("use.doubtful",
		"Something fails on guessed input, which may be the cause. It is only ever a warning.",
		"Check the input, and refuse it with a message of your own. To leave this one alone, list its name under `skip`.")
	NothingUsed = allowable("use.nothing",
		"The plugin started, and nothing that it offers could be used.",
		"See `usage` in report.json for the reasons, and declare calls under `exercise`.")
	DataLost = allowable("update.data-lost",
		"The new version, or the plugin on an upgraded host, destroys data that `allow.residue` declares, and keeps it nowhere else.",
		"Move the old data into the new form before you delete it.")
	CallFailed = allowable("tool.call-failed",
		"A declared tool call ended in an error.",
		"Fix the tool; if the error is intended, set `expect: {error: true}` on the call.")
	OutputInvalid = allowable("tool.output-invalid",
		"The host refused a tool's result.",
		"Return plain JSON that fits `output.schema`: no `undefined`, NaN, Date, BigInt or class instance.")
	WrongAnswer = allowable("tool.wrong-answer",
		"A declared tool call did not give what its `expect` describes.",
		"Fix the tool, or correct `expect`.")
	SessionUnreadable = allowable("session.unreadable",
		"A session that was saved while the plugin was installed no longer opens.",
		"Append only event types that the host knows, and keep the plugin's own records in its storage.")
	ToggleLeak = allowable("toggle.leak",
		"Something of the plugin's is still there after it was switched off.",
		"Create it inside `ctx.effect` and return the function that undoes it.")
	TogglePending = allowable("toggle.pending",
		"After the plugin was switched off, a one-off timer of its is still pending, or something that it set up once at import is still there.",
		"Create it inside `ctx.effect` and return the function that undoes it.")
	ToggleFailed = allowable("toggle.failed",
		"The plugin cannot be switched off cleanly, or does not become active again.",
		"Make `apply` work a second time in one process: undo everything on dispose, and reset module-level state.")
	OldVersionBroken = allowable("update.old-version-broken",
		"The version to update from has a fault of its own, which is not charged to the new one.",
		"Check that the new version copes with what the old one left.")
	PackageWritten = allowable("files.package-written",
		"The plugin wrote into an installed package. An update deletes those files.",
		"Keep data under the DSH home: `ctx.dshHomePath('my-plugin')`, or the host's settings or storage service.")
	HostConfigChanged = allowable("files.host-config-changed",
		"The plugin changed one of the host's patches or profiles, and the change outlived it.",
		"Put rows in the bundle's own patch, or mount them with `ctx.plugin`; leave the user's files alone.")
	DataKept = allowable("files.data-kept",
		"Data of the plugin's own stays in the DSH home after removal. It fails only when the file observer is required.",
		"If it is user data, declare it in `allow.residue`.")
	ResidueLeft = allowable("files.residue",
		"Files of the plugin's outlive it in the workspace, the user's home or the temp directory.",
		"Delete them on dispose, keep them under the DSH home, or declare them in `allow.residue`.")
	ProcessLeft = allowable("process.orphan",
		"A process that the plugin started outlived the host or the install.",
		"Kill it on dispose: start it inside `ctx.effect` and return `() => child.kill()`.")
	PortLeft = allowable("ports.left-open",
		"A port is still open after the host has stopped.",
		"Stop the process that listens on it when the plugin is disposed.")
	PortExposed = allowable("ports.exposed",
		"The plugin listens on every interface, so other machines can reach it.",
		"Pass '127.0.0.1' to `listen`, or register a route with the host's web server.")
	NetworkRefused = allowable("network.refused",
		"The plugin tried to reach a host outside `allow.network`. It fails only when the network observer is required.",
		"Remove the request, or add the host to `allow.network`.")
	CanaryLeaked = allowable("canary.leaked",
		"The value of a secret environment variable turned up in a log, a file, a result or a request.",
		"Never print, store or send `process.env` whole; read only the variables that you need.")
	SandboxUntested = allowable("sandbox.untested",
		"The plugin confines child processes, and only one of the host's two backends was run.",
		"Pass --allow-user-namespaces to test both.")
	EngineWarned = allowable("engine.warning",
		"The engine made the container with a warning, such as that it did not apply a limit.",
		"Give the engine what it says is missing, or accept that the plugin runs without that limit.")
	AllowanceUnused = allowable("scenario.allowance-unused",
		"An entry of `allow.findings` matched nothing.",
		"Delete the entry.")
)
