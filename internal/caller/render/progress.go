package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	redrawInterval = 100 * time.Millisecond
	// maxLiveLines keeps the live area on the screen; the cursor cannot go back to lines that have scrolled off.
	maxLiveLines = 10
	// Without a TTY, named tasks share plainBurst lines, and then get one each plainInterval.
	plainBurst    = 20
	plainInterval = 10 * time.Second
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// Progress shows what a run is doing. It is safe for concurrent use.
// Write errors are ignored, since a lost progress line must not end a run.
type Progress struct {
	w     io.Writer
	style Style

	mu        sync.Mutex
	running   []*task
	drawn     int
	redraw    *time.Timer
	plainUsed int
	lastPlain time.Time
	closed    bool
}

type task struct {
	name, doing string
	started     time.Time
}

// NewProgress returns a display on w. Close it before writing anything else there.
func NewProgress(w io.Writer, style Style) *Progress { return &Progress{w: w, style: style} }

// Step says what a task is doing now, and starts it if it is new. The task of a single leg is "".
func (p *Progress) Step(name, doing string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	i := slices.IndexFunc(p.running, func(t *task) bool { return t.name == name })
	if i < 0 {
		i = len(p.running)
		p.running = append(p.running, &task{name: name, started: time.Now()})
	} else if p.running[i].doing == doing {
		return
	}
	p.running[i].doing = doing
	switch {
	case p.style.Live:
		p.draw("")
	case name == "" || p.plainLineDue():
		p.write(defuse(p.style.paint(dim, "· "+taskText(name, doing))) + "\n")
	}
}

// Done ends a task. An outcome that is not empty stays as a permanent line.
func (p *Progress) Done(name, outcome string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.running = slices.DeleteFunc(p.running, func(t *task) bool { return t.name == name })
	permanent := ""
	if outcome != "" {
		permanent = defuse("· "+taskText(name, outcome)) + "\n"
	}
	if p.style.Live {
		p.draw(permanent)
	} else {
		p.write(permanent)
	}
}

// Close erases the live lines. Later calls of any method do nothing.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed, p.running = true, nil
	p.draw("")
}

func taskText(name, text string) string { return joinPresent(": ", Line(name), Line(text)) }

func (p *Progress) plainLineDue() bool {
	if p.plainUsed >= plainBurst && time.Since(p.lastPlain) < plainInterval {
		return false
	}
	p.plainUsed++
	p.lastPlain = time.Now()
	return true
}

// draw replaces the live area in one write, so that it does not flicker.
func (p *Progress) draw(permanent string) {
	erase := ""
	if p.drawn > 0 {
		erase = fmt.Sprintf("\r\x1b[%dA\x1b[J", p.drawn)
	}
	live := strings.Join(mapped(p.running[:min(len(p.running), maxLiveLines)], p.liveLine), "")
	if hidden := len(p.running) - maxLiveLines; hidden > 0 {
		live += fit(fmt.Sprintf("  and %d more", hidden), p.style.columns()-1) + "\n"
	}
	p.drawn = strings.Count(live, "\n")
	p.write(erase + permanent + live)

	if p.redraw != nil {
		p.redraw.Stop()
	}
	if p.drawn > 0 {
		p.redraw = time.AfterFunc(redrawInterval, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.draw("")
		})
	}
}

// liveLine fits the width, since a line that wrapped would throw off the count that erases it.
func (p *Progress) liveLine(t *task) string {
	elapsed := time.Since(t.started)
	frame := string(spinner[int(elapsed/redrawInterval)%len(spinner)])
	clock := elapsed.Truncate(time.Second).String()
	text := fit(taskText(t.name, t.doing), p.style.columns()-len(clock)-4)
	return defuse(p.style.paint(cyan, frame)+" "+text+" "+p.style.paint(dim, clock)) + "\n"
}

func (p *Progress) write(text string) {
	if text != "" {
		_, _ = io.WriteString(p.w, text)
	}
}
