package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
)

const (
	maxSessions = 8
	// maxPresses bounds the presses of one round, and leastShare is what one place gets of them at least.
	maxPresses, leastShare = 200, 5
	maxReloads             = 3
)

var (
	errNoWayBack = errors.New("the page does not start again")
	errHostGone  = errors.New("the host has ended")
)

// Usage says how the page is used.
type Usage struct {
	// Skips reports whether the scenario rules out a control, a pane or a command, by its label or id.
	Skips func(name string) bool
	// RouteErrors returns what the plugin's handlers in the host have thrown since its last call. It fails once the host has ended.
	RouteErrors func(context.Context) ([]facts.Use, error)
}

// Used is the facts of using the page, and their evidence.
type Used struct {
	Page facts.PageUse
	Evidence
}

// user carries on from a tour, and does what a curious user would.
type user struct {
	*tour
	Usage
	used facts.PageUse
	// controls holds the index in used.Controls of each control's key.
	controls map[string]int
	// typed says that text has been entered, which the plugin may have stored and may meet again anywhere.
	typed   bool
	reloads int
	// stopAfter is the time after which nothing new is begun.
	stopAfter time.Duration
}

// place is a part of the page with the way to get there.
type place struct {
	// name completes "in ...".
	name      string
	session   string
	pane      int
	hasFields bool
}

const noPane = -1

// Use goes on in the tab of the last visit: it opens the sessions and the slash menu, and works the plugin's controls.
func (b *Browser) Use(ctx context.Context, usage Usage) (*Used, error) {
	t := b.tour
	defer t.clock.start()()
	u := &user{tour: t, Usage: usage, controls: map[string]int{}}
	t.seen.Unfinished = nil
	t.screenshots, t.shots = nil, "use"
	now := t.clock.now().elapsed
	u.stopAfter, t.waitUntil = now+t.request.Timeout*2/3, now+t.request.Timeout*2/3
	err := t.within(ctx, t.request.Timeout, func(ctx context.Context) error {
		// What a page does without its host is nobody's fault, and the host's end is judged by itself.
		if err := u.useAll(ctx); err != nil && !errors.Is(err, errHostGone) {
			return err
		}
		return u.observe(ctx)
	})
	if err != nil {
		return nil, err
	}
	u.used.Unfinished, u.used.Clients, u.used.Slots = t.seen.Unfinished, t.seen.Clients, append(u.used.Slots, t.seen.Slots...)
	u.used.Unanswered = t.tab.traffic.takeUnanswered()
	seen, err := withoutSecrets(u.used, t.host)
	InterpretUse(&seen)
	return &Used{Page: seen, Evidence: t.evidence()}, err
}

func (u *user) useAll(ctx context.Context) error {
	if err := u.act(ctx, "while the page was open", func() error { return nil }); err != nil {
		return err
	}
	places, err := u.openHistory(ctx)
	if err != nil {
		return err
	}
	if err := u.useMenus(ctx); err != nil {
		return err
	}
	panes, err := call[[]string](ctx, "paneNames")
	if err != nil {
		return err
	}
	for index, name := range panes {
		if !u.Skips(name) {
			places = append(places, &place{name: fmt.Sprintf("the pane %.60q", name), pane: index})
		}
	}
	// All is pressed before anything is typed, so that no text can explain what goes wrong in the first round.
	for _, typing := range []bool{false, true} {
		for n, at := range places {
			if typing && !at.hasFields {
				continue
			}
			if err := u.work(ctx, at, typing, max(maxPresses/len(places), leastShare), len(places)-n); err != nil {
				return err
			}
		}
	}
	return u.act(ctx, "on closing the plugin's panes", func() error { return run(ctx, "leavePanes") })
}

// openHistory draws each session that has messages, and returns those that show controls of the plugin's.
func (u *user) openHistory(ctx context.Context) ([]*place, error) {
	sessions, err := call[[]string](ctx, "usedSessions")
	if err != nil {
		return nil, err
	}
	u.used.Sessions = len(sessions)
	places := []*place{{name: "a new session", pane: noPane}}
	for _, session := range sessions[:min(len(sessions), maxSessions)] {
		if u.isOutOfTime() {
			break
		}
		at := &place{name: "a session with messages", session: session, pane: noPane}
		if err := u.enter(ctx, at); err != nil {
			return nil, err
		}
		known := len(u.controls)
		if _, err := u.listControls(ctx, at); err != nil {
			return nil, err
		}
		if u.used.SessionsOpened++; len(u.controls) > known {
			places = append(places, at)
		}
		if u.used.SessionsOpened == 1 {
			if err := u.photograph(ctx, "history"); err != nil {
				return nil, err
			}
		}
	}
	return places, nil
}

func (u *user) enter(ctx context.Context, at *place) error {
	return u.act(ctx, "on opening "+at.name, func() error {
		if at.pane != noPane {
			return u.enterPane(ctx, at.pane)
		}
		if err := run(ctx, "showSession", at.session); err != nil || at.session == "" {
			return err
		}
		// A tool's view may lie in a folded row, in a folded group, in a folded turn.
		const depth = 3
		for range depth {
			if err := u.settle(ctx); err != nil {
				return err
			}
			if unfolded, err := call[bool](ctx, "unfoldHistory"); err != nil || !unfolded {
				return err
			}
		}
		return nil
	})
}

func (u *user) enterPane(ctx context.Context, pane int) error {
	if moved, err := call[bool](ctx, "approachPane", pane); err != nil {
		return err
	} else if moved {
		if err := u.settle(ctx); err != nil {
			return err
		}
	}
	return run(ctx, "reopenPane", pane)
}

// useMenus opens the composer's menus, and runs each command that the plugin's client adds to them.
func (u *user) useMenus(ctx context.Context) error {
	if err := u.enter(ctx, &place{name: "a new session", pane: noPane}); err != nil {
		return err
	}
	menus, err := call[struct{ Triggers, Commands []string }](ctx, "menuFacts")
	if err != nil {
		return err
	}
	for _, trigger := range menus.Triggers {
		if err := u.act(ctx, fmt.Sprintf("on typing %q to open the menu", trigger), func() error { return run(ctx, "compose", trigger) }); err != nil {
			return err
		}
		if trigger == "/" {
			if u.used.MenuOpened, err = call[bool](ctx, "isMenuOpen"); err != nil {
				return err
			}
			if err := u.photograph(ctx, "menu"); err != nil {
				return err
			}
		}
	}
	for _, name := range menus.Commands {
		if err := u.pickCommand(ctx, name); err != nil {
			return err
		}
	}
	return run(ctx, "compose", "")
}

func (u *user) pickCommand(ctx context.Context, name string) error {
	command := facts.PageControl{Name: "/" + name, Unused: facts.OutOfReach}
	defer func() { u.used.Controls = append(u.used.Controls, command) }()
	switch {
	case u.Skips(name):
		command.Unused = facts.Skipped
		return nil
	case u.isOutOfTime():
		command.Unused = facts.OverLimit
		return nil
	}
	return u.act(ctx, fmt.Sprintf("on picking /%.60s from the slash menu", name), func() error {
		if err := run(ctx, "compose", command.Name); err != nil {
			return err
		}
		// The command first, and then the first of the options that it may offer.
		for _, label := range []string{name, ""} {
			if err := u.settle(ctx); err != nil {
				return err
			}
			if picked, err := call[bool](ctx, "pickOption", label); err != nil || !picked {
				return err
			}
			command.Unused = ""
		}
		return nil
	})
}

// control is one of the plugin's, as js/controls.js describes it.
type control struct {
	Key, Label string
	// Verb completes "on ...", before the label.
	Verb    string
	IsField bool
	// Closes says that it seems to close or remove something, which would take other controls with it.
	Closes bool
}

// listControls returns the controls on the screen, and enters the new ones in the facts.
func (u *user) listControls(ctx context.Context, at *place) ([]control, error) {
	controls, err := call[[]control](ctx, "listControls")
	for _, c := range controls {
		if _, known := u.controls[c.Key]; !known {
			u.controls[c.Key] = len(u.used.Controls)
			unused := facts.OverLimit
			if u.Skips(c.Label) {
				unused = facts.Skipped
			}
			u.used.Controls = append(u.used.Controls, facts.PageControl{Name: fmt.Sprintf("%q in %s", c.Label, at.name), Unused: unused})
		}
	}
	return controls, err
}

// work uses the controls of one place, and those that they reveal. It leaves the later places their share of the time.
func (u *user) work(ctx context.Context, at *place, typing bool, presses, placesLeft int) error {
	now := u.clock.now().elapsed
	until := now + (u.stopAfter-now)*2/time.Duration(placesLeft+2)
	if u.isOutOfTime() {
		u.used.PlacesLeftOut++
		return nil
	}
	if err := u.enter(ctx, at); err != nil {
		return err
	}
	order := newOrder()
	for returned, pressed := true, 0; ; {
		controls, err := u.listControls(ctx, at)
		if err != nil {
			return err
		}
		at.hasFields = at.hasFields || slices.ContainsFunc(controls, func(c control) bool { return c.IsField })
		next, found := order.next(controls, func(c control) bool { return u.isDue(c, typing) })
		switch {
		case found && pressed < presses && u.clock.now().elapsed < until:
			returned, pressed = false, pressed+1
			err = u.press(ctx, at, next, typing)
		case !found && !returned && order.isIncomplete():
			// A press has led away from the place, or has covered it.
			returned, err = true, u.enter(ctx, at)
		case pressed > 0:
			return u.photograph(ctx, at.name)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// isDue keeps the first round from pressing again what several places show.
func (u *user) isDue(c control, typing bool) bool {
	unused := u.used.Controls[u.controls[c.Key]].Unused
	return unused != facts.Skipped && (typing || !c.IsField && unused != "")
}

func (u *user) press(ctx context.Context, at *place, c control, typing bool) error {
	entry := u.controls[c.Key]
	reloads := u.reloads
	err := u.act(ctx, fmt.Sprintf("on %s %.60q in %s", c.Verb, c.Label, at.name), func() error {
		pressed, err := call[struct{ Reached, Prompted bool }](ctx, "useControl", c.Key, typing)
		if unused := &u.used.Controls[entry].Unused; pressed.Reached || err != nil {
			*unused = ""
		} else if *unused != "" {
			*unused = facts.OutOfReach
		}
		at.hasFields = at.hasFields || pressed.Prompted
		u.typed = u.typed || typing && pressed.Reached && (c.IsField || pressed.Prompted)
		return err
	})
	if err == nil && u.reloads > reloads && !u.isOutOfTime() {
		return u.enter(ctx, at)
	}
	return err
}

func (u *user) isOutOfTime() bool {
	return u.clock.now().elapsed >= u.stopAfter || u.reloads > maxReloads
}

// act does one thing, lets the page settle, and records what went wrong meanwhile.
func (u *user) act(ctx context.Context, doing string, do func() error) error {
	u.step = doing
	requests, messages := u.tab.traffic.counts()
	var outcome struct {
		Crashes       []facts.SlotEntry
		Caught        []facts.Thrown
		Mounted, Left bool
	}
	err := do()
	if err == nil {
		err = u.settle(ctx)
	}
	if err == nil {
		err = u.read(ctx, "takeOutcome", &outcome)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	action := facts.PageAction{Doing: doing, Typed: u.typed, Misses: u.tab.traffic.takeMisses()}
	uncaught := u.tab.console.takeUncaught()
	if nowRequests, nowMessages := u.tab.traffic.counts(); nowRequests > requests || nowMessages > messages || len(u.used.Actions) == 0 {
		var hostErr error
		if action.RouteErrors, hostErr = u.RouteErrors(ctx); hostErr != nil {
			return cmp.Or(context.Cause(ctx), errHostGone)
		}
	}
	// What a page throws after it has asked to go, no user sees.
	left := outcome.Left || err != nil
	if !left {
		action.Crashes, action.Thrown, action.Blanked = outcome.Crashes, append(uncaught, outcome.Caught...), !outcome.Mounted
	}
	u.used.Actions = append(u.used.Actions, action)
	if left || action.Blanked {
		return u.reload(ctx)
	}
	return nil
}

// reload brings the page back after a control has left it or has taken it down.
func (u *user) reload(ctx context.Context) error {
	if u.observe(ctx) == nil {
		for _, slot := range u.seen.Slots {
			slot.Crash = nil // the actions hold those that count
			u.used.Slots = append(u.used.Slots, slot)
		}
	}
	u.reloads++
	// The turn status was looked for in the first visit.
	u.request.Expect.Smoke, u.request.Expect.Expect = nil, nil
	screenshots, step := u.screenshots, u.step
	err := u.complete(ctx)
	if u.screenshots = screenshots; err == nil && !u.seen.Mounted {
		u.step, err = step, errNoWayBack
	}
	return err
}
