package page

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/network"
)

// requestPatience is how long a request may hold the visit up. One that takes longer may be a long poll.
const requestPatience = 3 * time.Second

// traffic follows the page's requests, since a component often crashes only when its data arrives.
type traffic struct {
	finished chan struct{}

	mu      sync.Mutex
	pending map[network.RequestID]request
	started int
	// abandoned holds the paths of the requests that outlasted a drain. Only the tour touches it.
	abandoned map[string]bool
}

type request struct {
	url   string
	since time.Time
}

func newTraffic() *traffic {
	return &traffic{finished: make(chan struct{}, 1), pending: map[network.RequestID]request{}, abandoned: map[string]bool{}}
}

func (t *traffic) handle(event any) {
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if slices.Contains([]network.ResourceType{network.ResourceTypeFetch, network.ResourceTypeXHR, network.ResourceTypeScript}, event.Type) {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.pending[event.RequestID] = request{url: event.Request.URL, since: time.Now()}
			t.started++
		}
	case *network.EventResponseReceived:
		if event.Response.MimeType == "text/event-stream" {
			t.finish(event.RequestID)
		}
	case *network.EventLoadingFinished:
		t.finish(event.RequestID)
	case *network.EventLoadingFailed:
		t.finish(event.RequestID)
	}
}

func (t *traffic) finish(id network.RequestID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.pending, id)
	select {
	case t.finished <- struct{}{}:
	default:
	}
}

// drain waits for the requests that are under way now, and returns how many the page had made by then.
func (t *traffic) drain(ctx context.Context) (started int) {
	t.mu.Lock()
	waiting, started := maps.Clone(t.pending), t.started
	t.mu.Unlock()
	for id, request := range waiting {
		patience, cancel := context.WithDeadline(ctx, request.since.Add(requestPatience))
		for t.isPending(id) && patience.Err() == nil {
			select {
			case <-t.finished:
			case <-patience.Done():
			}
		}
		cancel()
		if address, err := url.Parse(request.url); err == nil && t.isPending(id) {
			t.abandoned[address.Path] = true
		}
	}
	return started
}

func (t *traffic) isPending(id network.RequestID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, pending := t.pending[id]
	return pending
}

func (t *traffic) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.started
}
