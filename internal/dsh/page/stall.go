package page

import (
	"context"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/debugger"

	"github.com/org/dsh-testkit/internal/shared/words"
)

// stall finds the code that keeps a page busy.
type stall struct {
	paused chan []*debugger.CallFrame

	mu   sync.Mutex
	urls map[cdp.ScriptID]string
}

func newStall() *stall {
	return &stall{paused: make(chan []*debugger.CallFrame, 1), urls: map[cdp.ScriptID]string{}}
}

func (s *stall) handle(event any) {
	switch event := event.(type) {
	case *debugger.EventScriptParsed:
		if event.URL != "" {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.urls[event.ScriptID] = event.URL
		}
	case *debugger.EventPaused:
		select {
		case s.paused <- event.CallFrames:
		default:
		}
	}
}

// interrupt pauses the running script and returns its stack. The paused page answers questions again.
func (s *stall) interrupt(ctx context.Context) (stack string) {
	if err := send(ctx, debugger.SetBreakpointsActive, debugger.SetBreakpointsActiveParams{Active: true}); err != nil {
		return ""
	}
	if err := send(ctx, debugger.Pause, cdp.Empty{}); err != nil {
		return ""
	}
	select {
	case <-ctx.Done():
		return ""
	case frames := <-s.paused:
		s.mu.Lock()
		defer s.mu.Unlock()
		var lines strings.Builder
		for _, frame := range frames {
			at := frame.Location
			lines.WriteString(stackLine(s.urls[at.ScriptID], at.LineNumber))
		}
		return words.Cut(lines.String(), maxStack)
	}
}
