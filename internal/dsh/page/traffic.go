package page

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/network"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	// requestPatience is how long a request that is being worked on may hold the visit up.
	requestPatience = 5 * time.Second
	// A request is taken for a long poll when two spans of idleness in a row end with nothing scheduled that could answer it.
	idleSpan, idleSpans = 100 * time.Millisecond, 2
	maxMisses           = 200
)

// traffic follows the page's requests, since a component often crashes only when its data arrives.
type traffic struct {
	clock    *clock
	finished chan struct{}

	mu      sync.Mutex
	pending map[network.RequestID]*request
	// started counts the requests that are no polls, and messages those that the page sent over a WebSocket.
	started, messages int
	// answered holds what has been answered since the tour last did something. To ask for that again is to poll.
	answered map[string]bool
	// polls holds each question, with its caller, that has turned out to be one.
	polls map[string]bool
	// abandoned holds the paths of the requests that the tour went on without.
	abandoned map[string]bool
	misses    []facts.Request
}

type request struct {
	facts.Request
	// question is the same for requests that differ only in a counter, an id or a time.
	question string
	since    reading
	isPoll   bool
}

func newTraffic(clock *clock) *traffic {
	return &traffic{
		clock: clock, finished: make(chan struct{}, 1), pending: map[network.RequestID]*request{},
		answered: map[string]bool{}, polls: map[string]bool{}, abandoned: map[string]bool{},
	}
}

func (t *traffic) handle(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if slices.Contains([]network.ResourceType{network.ResourceTypeFetch, network.ResourceTypeXHR, network.ResourceTypeScript, network.ResourceTypeEventSource}, event.Type) {
			t.begin(event)
		}
	case *network.EventResponseReceived:
		if r := t.pending[event.RequestID]; r != nil {
			r.Status = int(event.Response.Status)
			r.Fallback = isFallback(r.Request, event.Response.MimeType)
			// Chromium reports no end of an error's body that the page does not read.
			if r.Status >= http.StatusBadRequest || r.Fallback {
				t.noteMiss(r)
			}
			if event.Response.MimeType == "text/event-stream" {
				t.finish(event.RequestID)
			}
		}
	case *network.EventLoadingFinished:
		t.finish(event.RequestID)
	case *network.EventLoadingFailed:
		if r := t.pending[event.RequestID]; r != nil && r.Status == 0 && !event.Canceled {
			t.noteMiss(r)
		}
		t.finish(event.RequestID)
	case *network.EventWebSocketFrameSent:
		t.messages++
	}
}

// isFallback reports whether the answer is one that the host gives where it has no route: a refusal, or its own page.
func isFallback(r facts.Request, mimeType string) bool {
	return r.Path != "" && mimeType != "application/json" && (r.Status == http.StatusNotFound || r.Status == http.StatusMethodNotAllowed ||
		r.Status == http.StatusOK && mimeType == "text/html" && r.Path != "/" && r.Path != "/index.html")
}

// typedText matches the samples of js/controls.js.
var typedText = lazyRegexp(`(?i)sample.?text|example\.com`)

var counter = lazyRegexp(`[0-9a-f-]{16,}|\d{6,}|(?i:(?:since|after|cursor|seq|rev|version|offset|"id)"?[=:]\d+)`)

func (t *traffic) begin(event *network.EventRequestWillBeSent) {
	r := &request{since: t.clock.now(), Request: facts.Request{Method: event.Request.Method}}
	address, err := url.Parse(event.Request.URL)
	if page, _ := url.Parse(event.DocumentURL); err == nil && page != nil && address.Host == page.Host {
		r.Path = words.Cut(address.EscapedPath(), maxMessage)
		r.HasTypedText = typedText().MatchString(address.Path)
	}
	var stack, body strings.Builder
	if initiator := event.Initiator; initiator != nil && initiator.Stack != nil {
		for _, frame := range initiator.Stack.CallFrames {
			stack.WriteString(stackLine(frame.URL, frame.LineNumber))
		}
	}
	for _, part := range event.Request.PostDataEntries {
		body.Write(part.Bytes)
	}
	r.Caller.Stack = words.Cut(stack.String(), maxStack)
	r.question = counter().ReplaceAllString(r.Method+" "+event.Request.URL+" "+words.Cut(body.String(), maxMessage), "#")
	if t.answered[r.question] {
		t.polls[r.question+r.Caller.Stack] = true
	}
	if r.isPoll = t.polls[r.question+r.Caller.Stack]; !r.isPoll {
		t.started++
	}
	t.pending[event.RequestID] = r
}

func (t *traffic) noteMiss(r *request) {
	if !r.isPoll && len(t.misses) < maxMisses {
		t.misses = append(t.misses, r.Request)
	}
}

func (t *traffic) finish(id network.RequestID) {
	if r := t.pending[id]; r != nil {
		t.answered[r.question] = true
	}
	delete(t.pending, id)
	select {
	case t.finished <- struct{}{}:
	default:
	}
}

// prompt notes that the tour is about to do something, after which the page has reason to ask again.
func (t *traffic) prompt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.answered)
}

// drain waits for the requests that are under way now. hostHasTimer says whether an idle host may still answer soon.
func (t *traffic) drain(ctx context.Context, hostHasTimer func(context.Context) bool) {
	t.mu.Lock()
	waiting := maps.Clone(t.pending)
	t.mu.Unlock()
	var checked reading
	for spans := 0; ctx.Err() == nil; {
		now, ticked := t.clock.read()
		oldest, newest, left := t.prune(waiting, now)
		if !left {
			return
		}
		if now.idle-max(checked.idle, newest.idle) >= idleSpan {
			if checked, spans = now, spans+1; t.clock.hasProcessSince(oldest.elapsed) || hostHasTimer(ctx) {
				spans = 0
			}
		}
		if spans == idleSpans {
			break
		}
		select {
		case <-t.finished:
		case <-ticked:
		case <-ctx.Done():
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for id := range waiting {
		t.abandon(id)
	}
}

// prune drops the requests that need no more waiting for, and returns when the first and the last of the others began.
func (t *traffic) prune(waiting map[network.RequestID]*request, now reading) (oldest, newest reading, left bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var starts []reading
	for id, r := range waiting {
		if !r.isPoll && now.elapsed-r.since.elapsed > requestPatience {
			t.abandon(id)
		}
		if r.isPoll || t.pending[id] == nil {
			delete(waiting, id)
		} else {
			starts = append(starts, r.since)
		}
	}
	if len(starts) == 0 {
		return oldest, newest, false
	}
	slices.SortFunc(starts, func(a, b reading) int { return cmp.Compare(a.elapsed, b.elapsed) })
	return starts[0], starts[len(starts)-1], true
}

func (t *traffic) abandon(id network.RequestID) {
	r := t.pending[id]
	if r == nil {
		return
	}
	// One whose headers have come is a stream, or has a body that nobody reads.
	if r.Status == 0 && r.Path != "" {
		t.abandoned[r.Path] = true
	}
	r.isPoll = true
}

func (t *traffic) counts() (requests, messages int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.started, t.messages
}

// takeUnanswered returns the paths that were abandoned since the last call.
func (t *traffic) takeUnanswered() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer clear(t.abandoned)
	return slices.Sorted(maps.Keys(t.abandoned))
}

// takeMisses returns the requests that failed, were refused or met no route since the last call.
func (t *traffic) takeMisses() []facts.Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	misses := t.misses
	t.misses = nil
	return misses
}
