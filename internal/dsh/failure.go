package dsh

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// thrown is an error as the probe sends it: a root cause, with the messages of the errors that wrap it.
type thrown struct {
	Name, Code, Message, Stack string
	Wrappers                   []string
}

var (
	failedEntry = regexp.MustCompile(`loader entry (\S+) \(.+?\):`)
	thrownError = regexp.MustCompile(`(?m)^\w*Error: (?:dsh: )?(.+)$`)
	placeInFile = regexp.MustCompile(`^/([^\n:()]+):(\d+)(?::(\d+))?`)
	sessionID   = regexp.MustCompile(`(session )?"?session-[0-9a-f-]{36}"?`)
	rawLogHint  = regexp.MustCompile(` \(raw log: .*`)
)

// decode reads the probe's JSON, and turns each error in it into a fact.
func (h *Host) decode(text []byte, into any) error {
	return json.Unmarshal(text, into, facts.Encoding, json.WithUnmarshalers(json.UnmarshalFromFunc(func(in *jsontext.Decoder, failure *facts.Failure) error {
		var raw thrown
		err := json.UnmarshalDecode(in, &raw)
		*failure = h.failureOf(raw)
		return err
	})))
}

func (h *Host) failureOf(raw thrown) facts.Failure {
	row := lastGroup(failedEntry, strings.Join(raw.Wrappers, "\n"))
	// A session's id would make each run's message another.
	message := sessionID.ReplaceAllString(rawLogHint.ReplaceAllString(h.Tidy(raw.Message), ""), "the session")
	return facts.Failure{
		Name: raw.Name, Code: raw.Code, Message: message,
		Frames: h.framesOf(raw.Stack), HasStack: raw.Stack != "", Wrapped: len(raw.Wrappers) > 0, Row: row, Cause: h.causeOf(raw, row),
	}
}

// framesOf picks the places in installed packages out of a stack, where they stand as paths or as URLs.
func (h *Host) framesOf(stack string) []facts.Frame {
	var frames []facts.Frame
	for _, rest := range strings.Split(strings.ReplaceAll(stack, fileURL(h.InstallDir()), h.InstallDir()), h.InstallDir())[1:] {
		if match := placeInFile.FindStringSubmatch(rest); match != nil {
			file, _ := url.PathUnescape(match[1])
			line, _ := strconv.Atoi(match[2])
			column, _ := strconv.Atoi(match[3])
			frames = append(frames, facts.Frame{Path: cmp.Or(file, match[1]), Line: line, Column: column})
		}
	}
	return frames
}

// withClaims adds, to each failure over a name, who asked for that name. The probe sends claims before the host can refuse them.
func (i *Instance) withClaims(failures []facts.Failure) []facts.Failure {
	failures = slices.Clone(failures)
	for n := range failures {
		cause := &failures[n].Cause
		for _, claim := range i.Notes().claims {
			if cause.Kind == facts.NameTaken && string(claim.Kind) == cause.Of && claim.Name == cause.Name {
				cause.Claims = append(cause.Claims, claim.Origin)
			}
		}
	}
	return failures
}

// Ending tells why a host that has ended did so.
func (i *Instance) Ending() *facts.Ending {
	select {
	case <-i.silent:
	case <-time.After(time.Second): // a stray holds the probe's pipe
	}
	notes, outcome := i.Notes(), i.Output()
	ending := &facts.Ending{Fatal: notes.fatal, ExitedAt: notes.exitedAt, Code: outcome.Code, Signal: outcome.Signal}
	if cause := lastGroup(thrownError, outcome.Stderr); len(notes.fatal) == 0 && notes.exitedAt == nil && outcome.Signal == "" && cause != "" {
		ending.Fatal = []facts.Failure{i.host.failureOf(thrown{Message: cause, Stack: outcome.Stderr[max(len(outcome.Stderr)-16<<10, 0):]})}
	}
	excerpt := words.Excerpt(outcome.Stderr)
	ending.Fatal, ending.LastWords = i.withClaims(ending.Fatal), i.host.Tidy(excerpt[strings.LastIndexByte(excerpt, '\n')+1:])
	return ending
}

// LocateSyntaxError has Node parse the plugin's files, since such an error does not say which one it is in.
func (h *Host) LocateSyntaxError(ctx context.Context, step string, failures []facts.Failure, plugin *facts.Plugin) {
	if len(failures) == 0 || failures[0].Name != "SyntaxError" || len(failures[0].Frames) > 0 || failures[0].Cause.Kind != "" {
		return
	}
	const most = 30
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(plugin.Packed)), func(file string) bool {
		return !slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(file)) || file == plugin.Bundle.Client
	})
	argv := []string{"sh", "-c", `for file; do node --check "./$file" || exit; done`, "sh", plugin.Entry()}
	outcome, _ := h.Runner.Run(ctx, process.Command{ // without it the finding only lacks its line
		Step: step, Argv: append(argv, files[:min(len(files), most)]...), Dir: filepath.Join(h.InstallDir(), plugin.Name), Env: h.Env,
	})
	failures[0].Frames = h.framesOf(outcome.Stderr)
}

// lastGroup returns the first group of the last match, which for a chain of errors is the deepest.
func lastGroup(pattern *regexp.Regexp, text string) string {
	matches := pattern.FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		return ""
	}
	return matches[len(matches)-1][1]
}
